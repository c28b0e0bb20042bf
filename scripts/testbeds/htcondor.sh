# An HTCondor pool of four cores. Debian 12 has no package, so Debian 13's is unpacked, once, with its own C library.
# A job that outgrows its memory is held.
need patchelf:patchelf flock:util-linux unshare:util-linux

unpack_htcondor() {
  local apt=$RELEASE/apt libraries=$RELEASE/usr/lib/x86_64-linux-gnu mirror file
  mkdir -p "$apt"/{lists/partial,cache/archives/partial,empty}
  : >"$apt/status"
  mirror=$(awk '/^URIs/ { print $2; exit }' /etc/apt/sources.list.d/debian.sources)
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >"$apt/sources.list"
  local options=(-qq -o "Dir::Etc::sourcelist=$apt/sources.list" -o "Dir::Etc::sourceparts=$apt/empty"
    -o "Dir::State::lists=$apt/lists" -o "Dir::State::status=$apt/status" -o "Dir::Cache=$apt/cache")
  apt-get "${options[@]}" update
  apt-get "${options[@]}" -y --download-only --no-install-recommends install condor
  for file in "$apt"/cache/archives/{condor_,lib,zlib}*.deb; do dpkg-deb -x "$file" "$RELEASE"; done
  rm -rf "$apt"
  for file in "$RELEASE"/usr/{bin,sbin,libexec/condor}/condor_*; do
    if [ -L "$file" ] || ! patchelf --print-interpreter "$file" &>/dev/null; then continue; fi
    patchelf --set-interpreter "$libraries/ld-linux-x86-64.so.2" "$file"
    patchelf --force-rpath --set-rpath "$libraries:$RELEASE/usr/lib:$RELEASE/usr/lib/condor" "$file"
  done
}
unpack_once unpack_htcondor

# HTCondor takes no jobs from root. In a user namespace root goes by another name, and still owns its files.
mkdir "$DIR"/{bin,log,spool,execute,lock}
cat >"$DIR/as-user" <<END
#!/bin/sh
program=$RELEASE/usr/bin/\${0##*/}
[ -e "\$program" ] || program=$RELEASE/usr/sbin/\${0##*/}
[ "\$(id -u)" = 0 ] || exec "\$program" "\$@"
exec unshare --map-user=65534 --map-group=65534 "\$program" "\$@"
END
chmod +x "$DIR/as-user"
for program in "$RELEASE"/usr/{bin,sbin}/condor_*; do ln -sf ../as-user "$DIR/bin/${program##*/}"; done
OWNER="$(id -un $((EUID == 0 ? 65534 : EUID)))@*"

export CONDOR_CONFIG=$DIR/condor_config PATH=$DIR/bin:$PATH
printf '%s\n' "RELEASE_DIR=$RELEASE/usr" "LIBEXEC=$RELEASE/usr/libexec/condor" "LOCAL_DIR=$DIR" {LOCK,RUN}"=$DIR/lock" \
  LOCAL_CONFIG_DIR= DAEMON_LIST=MASTER,COLLECTOR,NEGOTIATOR,SCHEDD,STARTD \
  CONDOR_HOST=127.0.0.1 "COLLECTOR_HOST=127.0.0.1:$(free_port)" \
  NETWORK_INTERFACE=127.0.0.1 BIND_ALL_INTERFACES=false ENABLE_IPV6=false USE_SHARED_PORT=false \
  SEC_DEFAULT_AUTHENTICATION=REQUIRED SEC_DEFAULT_AUTHENTICATION_METHODS=FS 'ALLOW_READ=*' \
  ALLOW_{WRITE,DAEMON,NEGOTIATOR,ADMINISTRATOR}"=$OWNER" \
  ENABLE_KERNEL_TUNING=false BASE_CGROUP= RUNBENCHMARKS=false ENABLE_URL_TRANSFERS=false JAVA= MAIL=/bin/true \
  NUM_CPUS=4 MEMORY=8192 JOB_RENICE_INCREMENT=0 MachineMaxVacateTime=10 \
  NEGOTIATOR_INTERVAL=2 NEGOTIATOR_MIN_INTERVAL=1 NEGOTIATOR_CYCLE_DELAY=1 SCHEDD_INTERVAL=2 SCHEDD_MIN_INTERVAL=1 \
  'use POLICY : HOLD_IF_MEMORY_EXCEEDED' STARTER_INITIAL_UPDATE_INTERVAL=2 STARTER_UPDATE_INTERVAL=4 \
  UPDATE_INTERVAL=2 PERIODIC_EXPR_INTERVAL=2 >"$CONDOR_CONFIG"

pool_is_ready() { condor_status -af HasFileTransfer | grep -q true && condor_q; }
stop_service() { condor_rm -all; }
STOP_SIGNAL=QUIT
daemon condor_master condor_master -f
ln -s log/MasterLog "$DIR/master.log"
await_service pool_is_ready
add_pool htcondor 'adapter = "htcondor"' 'max_workers = 4' 'cores = 1' 'poll = "1s"'
