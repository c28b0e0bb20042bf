// Runs an exec: function's commands for a worker, one at a time. Node copies its page tables for each process that it
// starts, which costs more than a small program does; this uses vfork.
//
//   launcher TIMEOUT_SECONDS MAX_ANSWER MAX_PRINTED WORK_FOLDER CODE_FOLDER [LINK...]
//
// A time-out of 0 is none. With a MAX_ANSWER of 0, stdout is logged like stderr. Before each command, the working folder
// holds only the LINKs, which lead into the code folder.
//
// stdin:  fields that end in NUL. A batch is: count, milliseconds, then for each command its count of words and the words.
//         Commands start until the milliseconds have passed or one fails. When stdin ends, everything is killed.
// stdout: frames of four little-endian uint32 (kind, code, bytes of answer, bytes of text), then the answer and the text.
//         Each command gets a frame whose text is the end of its stderr, and End closes the batch.
#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

namespace {

enum Frame : uint32_t { End, Exited, Signalled, TimedOut, Flooded, NotStarted, Log };

constexpr size_t kTail = 4096;
// What one command may log as it goes. Of the rest, only the tail is sent.
constexpr size_t kLogged = 1 << 20;
constexpr double kFlushSeconds = 0.2;

double timeoutSeconds;
size_t maxAnswer, maxPrinted;
std::string workFolder, codeFolder;
std::vector<std::string> links;
std::string pending;
int childEnded[2];
int nullInput;
pid_t running = 0;

double now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

// Orphans come to this process, their subreaper, so killing its children over and over ends the whole tree.
void killDescendants() {
  if (running > 0) kill(-running, SIGKILL);
  running = 0;
#ifdef __linux__
  for (pid_t reaped; (reaped = waitpid(-1, nullptr, WNOHANG)) >= 0;) {
    if (reaped > 0) continue;
    DIR* processes = opendir("/proc");
    if (!processes) return;
    bool found = false;
    while (dirent* entry = readdir(processes)) {
      pid_t pid = atoi(entry->d_name);
      siginfo_t info;
      if (pid <= 0 || waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || kill(pid, SIGKILL) != 0) continue;
      waitpid(pid, nullptr, 0);
      found = true;
    }
    closedir(processes);
    if (!found) return;
  }
#endif
}

[[noreturn]] void leave(const char* trouble) {
  if (trouble) perror(trouble);
  killDescendants();
  _exit(trouble ? 1 : 0);
}

void send(Frame kind, uint32_t code, const std::string& answer, const std::string& text) {
  for (uint32_t field : {uint32_t(kind), code, uint32_t(answer.size()), uint32_t(text.size())}) {
    for (int shift = 0; shift < 32; shift += 8) pending += char(field >> shift);
  }
  pending.append(answer).append(text);
}

void flush() {
  for (size_t sent = 0; sent < pending.size();) {
    ssize_t count = write(STDOUT_FILENO, pending.data() + sent, pending.size() - sent);
    if (count < 0 && errno != EINTR) leave(nullptr);
    if (count > 0) sent += count;
  }
  pending.clear();
}

std::string field() {
  static char* text = nullptr;
  static size_t capacity = 0;
  if (getdelim(&text, &capacity, '\0', stdin) <= 0) leave(nullptr);
  return text;
}

void makePipe(int ends[2]) {
  if (pipe(ends) != 0) leave("pipe");
  fcntl(ends[0], F_SETFD, FD_CLOEXEC);
  fcntl(ends[1], F_SETFD, FD_CLOEXEC);
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
}

int removeEntry(const char* path, const struct stat*, int, FTW*) {
  remove(path);
  return 0;
}

// Most programs leave nothing behind, and looking is cheaper than making a new folder.
void cleanWorkFolder() {
  size_t intact = 0;
  bool clean = false;
  if (DIR* folder = opendir(workFolder.c_str())) {
    clean = true;
    while (dirent* entry = readdir(folder)) {
      std::string name = entry->d_name;
      if (name == "." || name == "..") continue;
      if (entry->d_type == DT_LNK && std::find(links.begin(), links.end(), name) != links.end()) intact++;
      else clean = false;
    }
    closedir(folder);
  }
  if (clean && intact == links.size()) return;
  nftw(workFolder.c_str(), removeEntry, 16, FTW_DEPTH | FTW_PHYS);
  // What cannot be removed is moved out of the next command's sight.
  static unsigned discarded = 0;
  rename(workFolder.c_str(), (workFolder + std::to_string(discarded++)).c_str());
  if (mkdir(workFolder.c_str(), 0700) != 0 || chdir(workFolder.c_str()) != 0) leave(workFolder.c_str());
  for (const std::string& name : links) {
    if (symlink((codeFolder + "/" + name).c_str(), name.c_str()) != 0) leave(name.c_str());
  }
}

// Returns 0, or the errno that kept the command from starting.
int start(char** words, int out, int err) {
  static volatile int trouble;
  trouble = 0;
  pid_t pid = vfork();
  if (pid == 0) {
    setpgid(0, 0);
    dup2(nullInput, STDIN_FILENO);
    dup2(out, STDOUT_FILENO);
    dup2(err, STDERR_FILENO);
    execvp(words[0], words);
    trouble = errno;
    _exit(127);
  }
  if (pid < 0) return errno;
  running = pid;
  return trouble;
}

struct Output {
  std::string answer, tail;
  size_t printed = 0;

  bool flooded() const { return answer.size() > maxAnswer || printed > maxPrinted; }

  // Reads once, and returns whether there may be more at once. At its end, the pipe is no longer polled.
  bool take(pollfd& source, bool isAnswer) {
    static char buffer[1 << 16];
    if (source.fd < 0) return false;
    ssize_t count = read(source.fd, buffer, sizeof buffer);
    if (count == 0) source.fd = -1;
    if (count <= 0) return false;
    if (isAnswer) {
      answer.append(buffer, count);
      return true;
    }
    if (printed < kLogged) send(Log, 0, "", std::string(buffer, count));
    printed += count;
    tail.append(buffer, count);
    if (tail.size() > kTail) tail.erase(0, tail.size() - kTail);
    return true;
  }
};

// Returns whether the command succeeded.
bool run(std::vector<std::string>& command) {
  std::vector<char*> words;
  for (std::string& word : command) words.push_back(&word[0]);
  words.push_back(nullptr);
  int out[2], err[2];
  makePipe(out);
  makePipe(err);
  const double started = now();
  uint32_t code = start(words.data(), out[1], err[1]);
  Frame kind = code != 0 ? NotStarted : End;

  // This process keeps the pipes' other ends open, so that a quiet command wakes it once, by ending.
  Output output;
  pollfd sources[] = {{out[0], POLLIN, 0}, {err[0], POLLIN, 0}, {childEnded[0], POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}};
  double flushed = started;
  while (kind == End) {
    double wait = timeoutSeconds > 0 ? std::min(kFlushSeconds, started + timeoutSeconds - now()) : kFlushSeconds;
    if (poll(sources, 4, std::max(0, int(wait * 1000) + 1)) < 0) continue;
    if (sources[3].revents) leave(nullptr);
    if (sources[0].revents) output.take(sources[0], maxAnswer > 0);
    if (sources[1].revents) output.take(sources[1], false);
    char signals[64];
    int status;
    if (sources[2].revents && read(childEnded[0], signals, sizeof signals) > 0 && waitpid(running, &status, WNOHANG) > 0) {
      kind = WIFEXITED(status) ? Exited : Signalled;
      code = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
    } else if (output.flooded()) {
      kind = Flooded;
    } else if (timeoutSeconds > 0 && now() - started > timeoutSeconds) {
      kind = TimedOut;
    } else if (now() - flushed > kFlushSeconds) {
      flush();
      flushed = now();
    }
  }
  const pid_t leader = running;
  killDescendants();
  if (leader > 0 && kind != Exited && kind != Signalled) waitpid(leader, nullptr, 0);
  while (!output.flooded() && output.take(sources[0], maxAnswer > 0)) {}
  while (!output.flooded() && output.take(sources[1], false)) {}
  for (int end : {out[0], out[1], err[0], err[1]}) close(end);

  if (output.flooded()) kind = Flooded;
  if (output.printed > kLogged) send(Log, 0, "", "\n[...]\n" + output.tail);
  const bool succeeded = kind == Exited && code == 0;
  send(kind, code, succeeded ? output.answer : "", succeeded ? "" : output.tail);
  cleanWorkFolder();
  return succeeded;
}

// Handlers, unlike ignored signals, are not handed down to the commands.
void handle(int number, void (*handler)(int)) {
  struct sigaction action = {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART | SA_NOCLDSTOP;
  sigaction(number, &action, nullptr);
}

}  // namespace

int main(int count, char** arguments) {
  if (count < 6) {
    fputs("launcher: only a pairgrid worker starts this program\n", stderr);
    return 2;
  }
  timeoutSeconds = atof(arguments[1]);
  maxAnswer = strtoull(arguments[2], nullptr, 10);
  maxPrinted = strtoull(arguments[3], nullptr, 10);
  workFolder = arguments[4];
  codeFolder = arguments[5];
  links.assign(arguments + 6, arguments + count);
#ifdef __linux__
  prctl(PR_SET_CHILD_SUBREAPER, 1);
#endif
  nullInput = open("/dev/null", O_RDONLY | O_CLOEXEC);
  makePipe(childEnded);
  fcntl(childEnded[1], F_SETFL, O_NONBLOCK);
  handle(SIGCHLD, [](int) {
    const int saved = errno;
    if (write(childEnded[1], "", 1) < 0) errno = saved;
  });
  // This process must outlast its commands, or they would be left running: it ends with its stdin.
  for (int number : {SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2, SIGPIPE}) handle(number, [](int) {});

  for (;;) {
    std::vector<std::vector<std::string>> commands(atoi(field().c_str()));
    const double seconds = atof(field().c_str()) / 1000;
    for (std::vector<std::string>& command : commands) {
      command.resize(atoi(field().c_str()));
      for (std::string& word : command) word = field();
    }
    const double started = now();
    for (std::vector<std::string>& command : commands) {
      if (!run(command) || now() - started >= seconds || pending.size() > kLogged) break;
    }
    send(End, 0, "", "");
    flush();
  }
}
