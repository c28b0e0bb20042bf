# Grid Engine with two nodes of two slots. The queue has the usual defaults: csh reads a script whatever its first line
# says, and a job gets none of the submitter's environment. `smp` keeps a job's slots on one node and `mpi` spreads them.
# `all.q` has no time limit, and `short.q` allows five minutes.
# The nodes see $DIR/unshared as empty. A job's TMPDIR is noexec, and a node's own /var/tmp is $DIR/scratch-NODE.
need gcc:gcc tcsh:tcsh flock:util-linux unshare:util-linux
((EUID == 0)) || die "sge needs root"

# Unpacked, since installing the packages would make a user, a cluster and a mail server.
unpack_sge() {
  local file
  (cd "$RELEASE" && apt-get download -qq -o APT::Sandbox::User=root gridengine-{common,client,master,exec} libjemalloc2)
  for file in "$RELEASE"/*.deb; do dpkg-deb -x "$file" "$RELEASE" && rm "$file"; done
}
unpack_once unpack_sge

export SGE_ROOT=$DIR/root SGE_CELL=default PATH=$DIR/bin:$PATH
COMMON=$SGE_ROOT/default/common
mkdir -p "$COMMON" "$SGE_ROOT"/{,util}bin "$DIR"/{bin,qmaster/job_scripts,execd,unshared,tmp,scratch-n{1,2}}
for folder in bin utilbin; do ln -s /usr/lib/gridengine "$SGE_ROOT/$folder/lx-amd64"; done
gcc -shared -fPIC -o "$DIR/own-address.so" "$(dirname "${BASH_SOURCE[0]}")/own-address.c"
printf '%s\n' "127.0.0.1 localhost" "127.0.3.1 head" "127.0.3.2 n1" "127.0.3.3 n2" >"$DIR/hosts"

# as-host NAME COMMAND...: in namespaces where the machine has that name, and the packages seem to be installed.
install /dev/stdin "$DIR/as-host" <<END
#!/bin/sh
exec unshare --mount --uts sh -ec '
  hostname "\$0"
  mount --bind $DIR/hosts /etc/hosts
  mount -t overlay -o "lowerdir=$RELEASE/usr/lib:/usr/lib" none /usr/lib
  exec "\$@"' "\$@"
END
install /dev/stdin "$DIR/program" <<END
#!/bin/sh
[ /etc/hosts -ef $DIR/hosts ] || exec $DIR/as-host head "\$0" "\$@"
export SGE_ROOT=$SGE_ROOT SGE_QMASTER_PORT=$(free_port) SGE_EXECD_PORT=$(free_port)
LD_PRELOAD=$DIR/own-address.so exec "/usr/lib/gridengine/\${0##*/}" "\$@"
END
for program in q{acct,alter,conf,del,hold,host,mod,rls,rsh,stat,sub} sge_{qmaster,execd} spool{init,defaults}; do
  ln -s ../program "$DIR/bin/$program"
done

SHARE=$RELEASE/usr/share/gridengine
echo head >"$COMMON/act_qmaster"
printf '%s\n' "admin_user none" "default_domain none" "ignore_fqdn true" "spooling_method classic" \
  "spooling_lib libspoolc" "spooling_params $COMMON;$DIR/qmaster" "binary_path $SGE_ROOT/bin" \
  "qmaster_spool_dir $DIR/qmaster" "security_mode none" {listener,worker}"_threads 2" "scheduler_threads 1" \
  >"$COMMON/bootstrap"

# with NAME=VALUE...: changes those lines of the configuration on its input.
with() {
  local pair edits=()
  for pair; do edits+=(-e "s|^${pair%%=*}\s.*|${pair%%=*} ${pair#*=}|"); done
  sed "${edits[@]}"
}

# configure OPTION NAME=VALUE...: gives qconf the configuration on its input, so changed.
configure() {
  with "${@:2}" >"$DIR/edited"
  qconf "$1" "$DIR/edited"
}

with "execd_spool_dir=$DIR/execd" mailer=/bin/true min_{u,g}id=0 load_report_time=00:00:02 login_shells=csh,tcsh \
  "gid_range=$((GROUPS_FROM = 100000 + $$ * 100))-$((GROUPS_FROM + 99))" execd_params=INHERIT_ENV=false \
  "reporting_params=accounting=true reporting=false flush_time=00:00:01 accounting_flush_time=00:00:00" \
  <"$SHARE/default-configuration" >"$DIR/global"
{
  spoolinit classic libspoolc "$COMMON;$DIR/qmaster" init
  spooldefaults configuration "$DIR/global"
  spooldefaults complexes "$SHARE/util/resources/centry"
  spooldefaults usersets "$SHARE/util/resources/usersets"
  spooldefaults managers root
} >"$DIR/setup.log"

queue_is_empty() { [ -z "$(qstat -u '*')" ]; }
nodes_are_up() { [ "$(qstat -f -q all.q | grep -c 'lx-amd64 *$')" = 2 ]; }
stop_service() { qdel -u '*' && within 30 queue_is_empty; }

daemon qmaster env SGE_ND=1 sge_qmaster
await_service qconf -sh
{
  qconf -as head,n1,n2
  qconf -ah n1,n2
  qconf -ssconf | configure -Msconf schedule_interval=0:0:1 flush_{submit,finish}_sec=1 \
    job_load_adjustments=NONE queue_sort_method=seqno
  configure -Ap slots=99 <"$SHARE/util/resources/pe/smp"
  configure -Ap slots=99 <"$SHARE/util/resources/pe/mpi"
  for queue in "qname=all.q" "qname=short.q h_rt=0:5:0 seq_no=1"; do
    qconf -sq | configure -Aq $queue "hostlist=n1 n2" slots=2 "pe_list=smp mpi" shell=/bin/tcsh \
      shell_start_mode=posix_compliant load_thresholds=NONE "tmpdir=$DIR/tmp"
  done
  for node in n1 n2; do qconf -mattr exechost complex_values slots=2 "$node"; done
} >>"$DIR/setup.log" 2>&1
for node in n1 n2; do
  daemon "$node" "$DIR/as-host" "$node" sh -ec '
    mount -t tmpfs none "$0/unshared"
    mount -t tmpfs -o noexec none "$0/tmp"
    mount --bind "$0/scratch-$1" /var/tmp
    SGE_ND=1 exec sge_execd' "$DIR" "$node"
done
await_service nodes_are_up
add_pool sge 'adapter = "sge"' 'max_workers = 4' 'cores = 1' 'poll = "1s"' 'master = { memory = "512M" }'
