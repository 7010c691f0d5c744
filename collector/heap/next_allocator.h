// Finds the functions that this library stands in for.
#pragma once

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stdint.h>

#define CALLER __builtin_return_address(0)

// A plugin's C++ library need not be in the global scope, and is then found through the plugin.
__attribute__((cold, noinline)) static void* find_next(void** cache, const char* name, const void* caller) {
  void* function = dlsym(RTLD_NEXT, name);
  Dl_info from, found, own;
  if (!function && dladdr(caller, &from) && dladdr((void*)find_next, &own)) {
    function = dlsym(dlopen(from.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
    if (function && dladdr(function, &found) && found.dli_fbase == own.dli_fbase) function = NULL;
  }
  __atomic_store_n(cache, function, __ATOMIC_RELAXED);
  return function;
}

// The next definition of one of our functions. `cache_NAME` must be declared.
#define NEXT(name) ((__typeof__(&(name)))(cache_##name ?: find_next(&cache_##name, #name, CALLER)))

// Where the allocator's library is. Empty when that is the C library.
static uintptr_t allocator_start, allocator_size;

// What jemalloc or tcmalloc allocate or map for themselves is counted where the program asked for it.
static inline bool is_in_allocator(const void* code) {
  return (uintptr_t)code - allocator_start < allocator_size;
}

static int note_allocator(struct dl_phdr_info* library, size_t size, void* next_malloc) {
  (void)size;
  for (int index = 0; index < library->dlpi_phnum; ++index) {
    const ElfW(Phdr)* const segment = &library->dlpi_phdr[index];
    const uintptr_t start = library->dlpi_addr + segment->p_vaddr;
    if (segment->p_type != PT_LOAD || (uintptr_t)next_malloc - start >= segment->p_memsz) continue;
    if ((uintptr_t)dl_iterate_phdr - start >= segment->p_memsz) {
      allocator_start = start;
      allocator_size = segment->p_memsz;
    }
    return 1;
  }
  return 0;
}
