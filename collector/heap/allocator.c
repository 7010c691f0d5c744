// Stands in for malloc, new and mmap, and reports a sample of the blocks. A call that is not sampled counts
// its bytes and jumps to the real function.
//
// A block is reported after it is allocated and before it is freed, so the reports on one address are in
// order whichever threads make them.

#include <malloc.h>
#include <pthread.h>
#include <stdarg.h>
#include <sys/mman.h>

#include "collector/heap/next_allocator.h"
#include "collector/heap/sampled_blocks.h"
#include "collector/heap/strata.h"

// The versions from before glibc 2.34, so that one build can be preloaded on older systems too.
#ifdef __GLIBC__
#ifdef __x86_64__
#define OLDEST(name) __asm__(".symver " #name ", " #name "@GLIBC_2.2.5")
#else
#define OLDEST(name) __asm__(".symver " #name ", " #name "@GLIBC_2.17")
#endif
OLDEST(dladdr);
OLDEST(dlopen);
OLDEST(dlsym);
#endif

#define SLOW_PATH __attribute__((noinline)) static

static void *cache_malloc, *cache_realloc, *cache_posix_memalign, *cache_mmap, *cache_munmap, *cache_mremap;
static bool is_started, is_announced, is_self_test;

// On the first call, which may come before any constructor. Then there is only one thread.
static bool is_recorded(void) {
  if (!is_started && environ) {
    const int saved = errno;
    is_started = true;
    open_channel();
    dl_iterate_phdr(note_allocator, (void*)NEXT(malloc));
    if (channel->interval == 1) take_all_for_sampled();
    errno = saved;
  }
  return channel->token != 0;
}

// A small program might otherwise have no sample at all. Until these are over, no window is open.
static bool is_among_first(void) {
  enum { EXACT_ALLOCATIONS = 256 };
  static unsigned seen;
  return __atomic_load_n(&seen, __ATOMIC_RELAXED) < EXACT_ALLOCATIONS &&
         __atomic_add_fetch(&seen, 1, __ATOMIC_RELAXED) <= EXACT_ALLOCATIONS;
}

static void* sample_block(void* block, size_t bytes, unsigned stratum, const void* caller) {
  if (!is_recorded()) {
    if (is_started) windows.until_pick[stratum] = UINT32_MAX;
    return block;
  }
  if (!is_announced) {
    is_announced = true;
    report(FW_HEAP_PRELOADED, NULL, 0, 0);
  }
  const bool exact = channel->interval == 1 || is_among_first();
  const uint64_t weight = exact ? bytes : weigh(stratum, bytes, channel->interval);
  if (!block || !(weight || exact) || is_self_test || is_in_allocator(caller)) return block;
  remember_block(block);
  report(FW_HEAP_ALLOCATED, block, bytes, weight);
  return block;
}

static inline void note_free(const void* block) {
  if (forget_block(block)) report(FW_HEAP_FREED, block, 0, 0);
}

// A program that has a malloc of its own never announces itself, and the recorder says so.
__attribute__((constructor)) static void start(void) {
  void* (*volatile const programs_malloc)(size_t) = malloc;
  is_self_test = true;
  free(programs_malloc(0));
  is_self_test = false;
  pthread_atfork(NULL, NULL, forget_windows);
}

#define LIST(...) __VA_ARGS__
#define STRATUM stratum_of(CALLER, __builtin_frame_address(0))

// Defines `name`, which allocates `bytes` when `counts` holds. Otherwise it calls another function that does.
#define ALLOCATES_IF(counts, name, parameters, arguments, bytes)                               \
  static void* cache_##name;                                                                   \
  SLOW_PATH void* sampling_##name(LIST parameters, __typeof__(&(name)) next, unsigned stratum, \
                                  const void* caller) {                                        \
    return sample_block(next arguments, bytes, stratum, caller);                               \
  }                                                                                            \
  void* name parameters {                                                                      \
    __typeof__(&(name)) const next = NEXT(name);                                               \
    const unsigned stratum = STRATUM;                                                          \
    if (!(counts) || skips(stratum, bytes)) return next arguments;                             \
    return sampling_##name(LIST arguments, next, stratum, CALLER);                             \
  }

#define FREES_IF(counts, name, parameters, arguments)                         \
  static void* cache_##name;                                                  \
  SLOW_PATH void sampling_##name(LIST parameters, __typeof__(&(name)) next) { \
    note_free(block);                                                         \
    next arguments;                                                           \
  }                                                                           \
  void name parameters {                                                      \
    __typeof__(&(name)) const next = NEXT(name);                              \
    if ((counts) && may_be_sampled(block)) {                                  \
      sampling_##name(LIST arguments, next);                                  \
    } else {                                                                  \
      next arguments;                                                         \
    }                                                                         \
  }

// NOLINTBEGIN(bugprone-reserved-identifier): the C++ ABI gives these names
ALLOCATES_IF(true, malloc, (size_t size), (size), size)
ALLOCATES_IF(true, calloc, (size_t count, size_t size), (count, size), (count * size))
ALLOCATES_IF(true, memalign, (size_t alignment, size_t size), (alignment, size), size)
ALLOCATES_IF(true, aligned_alloc, (size_t alignment, size_t size), (alignment, size), size)
ALLOCATES_IF(true, valloc, (size_t size), (size), size)
ALLOCATES_IF(true, pvalloc, (size_t size), (size), size)
FREES_IF(true, free, (void* block), (block))

// The C++ library's operators call malloc and free. Those of jemalloc and tcmalloc don't.
#define NEW(name, parameters, arguments)                                                                   \
  void* name parameters;                                                                                   \
  ALLOCATES_IF((is_started || is_recorded()) && is_in_allocator((void*)next), name, parameters, arguments, \
               size)
#define DELETE(name, parameters, arguments) \
  void name parameters;                     \
  FREES_IF(is_in_allocator((void*)next), name, parameters, arguments)
// For objects and for arrays. Alignments, sizes and std::nothrow are all passed as one word.
#define OPERATORS(new, delete)                                                                      \
  NEW(new##m, (size_t size), (size))                                                                \
  NEW(new##mRKSt9nothrow_t, (size_t size, size_t one), (size, one))                                 \
  NEW(new##mSt11align_val_t, (size_t size, size_t one), (size, one))                                \
  NEW(new##mSt11align_val_tRKSt9nothrow_t, (size_t size, size_t one, size_t two), (size, one, two)) \
  DELETE(delete##Pv, (void* block), (block))                                                        \
  DELETE(delete##Pvm, (void* block, size_t one), (block, one))                                      \
  DELETE(delete##PvRKSt9nothrow_t, (void* block, size_t one), (block, one))                         \
  DELETE(delete##PvSt11align_val_t, (void* block, size_t one), (block, one))                        \
  DELETE(delete##PvmSt11align_val_t, (void* block, size_t one, size_t two), (block, one, two))      \
  DELETE(delete##PvSt11align_val_tRKSt9nothrow_t, (void* block, size_t one, size_t two), (block, one, two))
OPERATORS(_Znw, _Zdl)
OPERATORS(_Zna, _Zda)
// NOLINTEND(bugprone-reserved-identifier)

// Libraries such as BoringSSL free with this wherever it is defined, so it must work without jemalloc too.
void sdallocx(void* block, size_t size, int flags) {
  static void* cache_sdallocx;
  if (!allocator_size || !NEXT(sdallocx)) {
    free(block);
    return;
  }
  if (may_be_sampled(block)) note_free(block);
  NEXT(sdallocx)(block, size, flags);
}

int posix_memalign(void** block, size_t alignment, size_t size) {
  const unsigned stratum = STRATUM;
  if (skips(stratum, size)) return NEXT(posix_memalign)(block, alignment, size);
  const int failure = NEXT(posix_memalign)(block, alignment, size);
  sample_block(failure ? NULL : *block, size, stratum, CALLER);
  return failure;
}

// As a free, and an allocation of the whole new size.
void* realloc(void* old, size_t size) {
  const unsigned stratum = STRATUM;
  const bool was_sampled = may_be_sampled(old) && forget_block(old);
  if (was_sampled) report(FW_HEAP_RESIZING, old, 0, 0);
  void* const block = NEXT(realloc)(old, size);
  if (was_sampled && !block && size) {
    remember_block(old);
    report(FW_HEAP_NOT_RESIZED, old, 0, 0);
  }
  return skips(stratum, size) ? block : sample_block(block, size, stratum, CALLER);
}

// Mappings are slow anyway, so each is reported. One that can't be accessed only reserves addresses.
void* mmap(void* wanted, size_t size, int protection, int flags, int file, off_t offset) {
  void* const start = NEXT(mmap)(wanted, size, protection, flags, file, offset);
  if (start == MAP_FAILED || !is_recorded() || is_in_allocator(CALLER)) return start;
  if ((flags & MAP_ANONYMOUS) && protection != PROT_NONE) {
    report(FW_HEAP_MAPPED, start, size, size);
  } else if (flags & MAP_FIXED) {
    report(FW_HEAP_UNMAPPED, start, size, 0);
  }
  return start;
}

void* mmap64(void* wanted, size_t size, int protection, int flags, int file, off64_t offset)
    __attribute__((alias("mmap")));

int munmap(void* start, size_t size) {
  if (is_recorded() && !is_in_allocator(CALLER)) report(FW_HEAP_UNMAPPED, start, size, 0);
  return NEXT(munmap)(start, size);
}

void* mremap(void* old, size_t old_size, size_t size, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  void* const wanted = flags & MREMAP_FIXED ? va_arg(rest, void*) : NULL;
  va_end(rest);
  const bool counts = is_recorded() && !is_in_allocator(CALLER);
  if (counts) report(FW_HEAP_REMAPPING, old, old_size, 0);
  void* const start = NEXT(mremap)(old, old_size, size, flags, wanted);
  const bool failed = start == MAP_FAILED;
  if (counts) report(FW_HEAP_REMAPPED, failed ? old : start, failed ? old_size : size, 0);
  return start;
}
