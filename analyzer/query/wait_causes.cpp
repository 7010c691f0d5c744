#include "analyzer/query/wait_causes.hpp"

#include <algorithm>
#include <ranges>

#include "analyzer/query/pattern.hpp"
#include "analyzer/query/short_name.hpp"

namespace flamewright {
namespace {

constexpr std::size_t kFramesInPath = 4;
// How far into the application a function's name may say that the wait is for a lock.
constexpr std::size_t kFramesForCause = 6;

using CausePatterns = std::vector<std::pair<WaitCause, Pattern>>;

// Where several of a stack's kernel frames match, the earliest row counts.
const CausePatterns& kernel_causes() {
  using enum WaitCause;
  static const CausePatterns kCauses{
      {lock, Pattern("^_*(rt_)?mutex_lock|^rwsem_down|^percpu_rwsem_wait|^futex_lock_pi|"
                     "lock_(inode|file)_wait$|^fcntl_setlk|sys_flock$")},
      {disk, Pattern("^io_schedule|fsync|fdatasync|sync_file|^ksys_sync|^folio_wait|^wait_on_page|^jbd2_|"
                     "^blk_|^submit_bio|^balance_dirty_pages|^xlog_|^wb_wait|"
                     "^request_wait_answer|^rpc_wait|^read_events")},
      {semaphore, Pattern("semtimedop")},
      {network, Pattern("^(sk_|sock_|tcp_|udp_|inet6?_|unix_|netlink_|_*skb_wait)")},
      {pipe, Pattern("pipe_(read|write|wait)|^n_tty_|^eventfd_read|^do_msgrcv")},
      {poll, Pattern("^(ep_poll|do_epoll_wait|do_select|do_poll|do_sys_poll|io_cqring_wait)")},
      {sleep, Pattern("nanosleep|sigsuspend|sys_pause|sigtimedwait|^timerfd_read")},
      {child, Pattern("^(do_wait|kernel_wait4|wait_for_vfork_done|kernel_clone)$")},
      {condition, Pattern("futex")}};
  return kCauses;
}

// These say what a wait on a futex is for. The outermost frame that matches counts, since runtimes build
// their locks on conditions, and their conditions on locks.
const CausePatterns& library_causes() {
  using enum WaitCause;
  static const CausePatterns kCauses{
      {child, Pattern("pthread_(clock|timed)?join|^thrd_join|[tT]hread(::|\\.)join")},
      {condition, Pattern("pthread_cond_|condition_variable|Condvar|Condition|LockSupport|^Event\\.wait|"
                          "^runtime\\.(note|stopm)|ObjectMonitor::wait|"
                          "Object\\.wait|Monitor::wait|uv_cond")},
      {lock,
       Pattern(
           "(^|[^a-zA-Z])(rd|wr)?lock([^a-z]|$)|Lock([^a-z]|$)|_contended|^take_gil|ObjectMonitor::[eE]nter|"
           "mutex_(timed|clock)lock|rwlock_")},
      {semaphore, Pattern("sem_(timed|clock)?wait|[sS]emaphore")}};
  return kCauses;
}

// A database's own locks wait on semaphores, conditions or poll.
const CausePatterns& application_causes() {
  static const CausePatterns kCauses{
      {WaitCause::lock, Pattern("(Wait|Acquire)(On|For)?\\w*Lock|Lock\\w*(Wait|Acquire|Slow)|"
                                "(wait|acquire)_(for_|on_)?lock|(^|_|::)lock_(wait|acquire|slow)")}};
  return kCauses;
}

bool is_library_code(std::string_view function, std::string_view module, std::string_view file) {
  static const Pattern kModule(
      R"(^(lib(c|m|rt|pthread|stdc\+\+|c\+\+|gcc_s|jvm|java|nio|net|uv)[.-]|ld-|\[vdso))");
  // Names cover static programs, inlined headers, and formats that have no modules.
  static const Pattern kFunction(
      R"(^(__|_start$|<?(std|core)::|pthread_|futex_|lll_|syscall$|uv_|(runtime|sync|syscall|java|jdk|sun)\.|internal/))");
  static const Pattern kScript(R"(/(threading|queue|selectors|socket|subprocess)\.py$)");
  return kModule.matches(module_basename(module)) || kFunction.matches(function) || kScript.matches(file);
}

}  // namespace

const WaitClassifier::Traits& WaitClassifier::traits_of(FrameId id) {
  std::optional<Traits>& known = traits_[index_of(id)];
  if (known) return *known;
  static const Pattern kSocketWake("^(sock_def_|tcp_|udp_|unix_|sk_)");
  const Frame& frame = profile_.frame(id);
  Traits& traits = known.emplace();
  if (!is_code(frame.kind())) return traits;
  const std::string name = short_name(profile_.string(frame.function));
  traits.in_kernel = frame.type.privilege == Privilege::kernel;
  traits.wakes_socket = traits.in_kernel && kSocketWake.matches(name);
  traits.in_application = !traits.in_kernel && !frame.type.in_interpreter &&
                          !is_library_code(name, profile_.string(profile_.module(frame.module).path),
                                           profile_.string(frame.file));
  const CausePatterns& causes = traits.in_kernel        ? kernel_causes()
                                : traits.in_application ? application_causes()
                                                        : library_causes();
  const auto match = std::ranges::find_if(causes, [&](const auto& row) { return row.second.matches(name); });
  if (match != causes.end()) traits.cause = match->first;
  return traits;
}

WaitCause WaitClassifier::cause_of(std::span<const FrameId> frames) {
  using enum WaitCause;
  const auto rank = [](WaitCause cause) {
    return std::ranges::find(kernel_causes(), cause, &CausePatterns::value_type::first);
  };
  WaitCause in_kernel = other, in_user = other;
  std::size_t application_depth = 0;
  for (const FrameId id : std::views::reverse(frames)) {
    const Traits& traits = traits_of(id);
    if (traits.in_application && ++application_depth > kFramesForCause) break;
    if (traits.cause == other) continue;
    if (traits.in_kernel && rank(traits.cause) < rank(in_kernel)) in_kernel = traits.cause;
    if (!traits.in_kernel && (traits.in_application || application_depth == 0)) in_user = traits.cause;
  }
  const bool is_refined = in_kernel == condition || in_kernel == other ||
                          (in_user == lock && (in_kernel == poll || in_kernel == semaphore));
  return is_refined && in_user != other ? in_user : in_kernel;
}

std::vector<FrameId> WaitClassifier::application_frames(std::span<const FrameId> frames) {
  std::vector<FrameId> path;
  for (const FrameId id : std::views::reverse(frames)) {
    if (path.size() < kFramesInPath && traits_of(id).in_application && !profile_.frame(id).unsymbolized)
      path.push_back(id);
  }
  if (!path.empty() || frames.empty()) return path;
  // In the kernel alone, the scheduler's own frames say nothing.
  static const Pattern kScheduler("schedule|task_switch|wake|^ttwu|^_raw_spin|completion|^complete");
  const auto reversed = std::views::reverse(frames);
  auto telling = std::ranges::find_if(
      reversed, [&](FrameId id) { return is_code(profile_.frame(id).kind()) && !traits_of(id).in_kernel; });
  if (telling == reversed.end())
    telling = std::ranges::find_if(
        reversed, [&](FrameId id) { return !kScheduler.matches(profile_.function_name(id)); });
  return {telling != reversed.end() ? *telling : frames.back()};
}

const WaitStack& WaitClassifier::of(StackId stack) {
  const auto [entry, is_new] = stacks_.try_emplace(stack);
  WaitStack& wait = entry->second;
  if (!is_new) return wait;
  std::vector<FrameId> frames;
  profile_.stacks().frames_of(stack, frames);
  const auto marker =
      std::ranges::find(frames, kWokenByMarker, [&](FrameId id) { return profile_.function_name(id); });
  const std::span<const FrameId> own(frames.begin(), marker);
  wait.cause = cause_of(own);
  wait.waiter = application_frames(own);
  if (frames.end() - marker < 2) return wait;
  const std::span<const FrameId> waker(marker + 2, frames.end());
  wait.waker_thread = marker[1];
  wait.waker = application_frames(waker);
  if (wait.cause == WaitCause::poll &&
      std::ranges::any_of(waker, [&](FrameId id) { return traits_of(id).wakes_socket; }))
    wait.cause = WaitCause::network;
  return wait;
}

}  // namespace flamewright
