// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Reads what identifies a JavaScript function. The walker runs this at the sample, and the recorder again
// when it reads the name. If they agree, the collector has not put anything else there meanwhile.
#pragma once

#include "analyzer/runtimes/v8/sampled.h"

#ifdef __cplusplus
#define V8_INLINE inline
namespace flamewright::v8 {
class Heap;
using v8_memory = Heap;
// Gives zeros for what can't be read.
void v8_read(v8_memory* memory, void* to, __u32 bytes, __u64 address);
#else
#define V8_INLINE static __always_inline
#define v8_read read_user
typedef struct task_struct v8_memory;
#endif

enum {
  V8_MAP_TYPE = 12,
  V8_STRING_CHARACTERS = 16,
  V8_LONGEST_STRING = 1 << 29,
  V8_FIRST_NONSTRING_TYPE = 128,
  V8_STRING_SHAPE = 7,  // this and the next are bits of a string's type
  V8_ONE_BYTE_STRING = 8,
};

// What was met on the way to an identity.
struct v8_function_parts {
  __u64 code;
  __u64 script;
  __u64 file;
  __u64 scope;
  __u64 name;
  __u64 after_names;  // an address in the ScopeInfo
};

// Whether a word refers to an object, whose address is then one less.
V8_INLINE int v8_is_object(__u64 word) { return (word & 0xffff800000000007ULL) == 1 && word > 0xffff; }

V8_INLINE __u32 v8_mix(__u64 first, __u64 second) {
  const __u64 odd = 0x9e3779b97f4a7c15ULL, product = first * odd;
  return (__u32)(((product ^ (product >> 32) ^ second) * odd) >> 32);
}

// V8's hash of a string where it has made one, else its length and its end. 0 for an empty string.
V8_INLINE __u32 v8_string_check(v8_memory* memory, __u64 string) {
  __u64 words[2];
  __u16 type = 0;
  if (!v8_is_object(string)) return 0;
  v8_read(memory, words, sizeof words, string - 1);
  const __u64 length = words[1] >> 32, lacks_hash = words[1] & 1;
  // A name that was never set is `undefined`, which has the top of a NaN here.
  if (length == 0 || length > V8_LONGEST_STRING) return 0;
  if (lacks_hash == 0) return v8_mix(words[1], 0) | 1;
  v8_read(memory, &type, sizeof type, words[0] - 1 + V8_MAP_TYPE);
  if (type >= V8_FIRST_NONSTRING_TYPE) return 0;
  if ((type & V8_STRING_SHAPE) != 0) return v8_mix(length, 0) | 1;
  const __u64 bytes = (type & V8_ONE_BYTE_STRING) != 0 ? length : 2 * length;
  v8_read(memory, words, sizeof words, string - 1 + V8_STRING_CHARACTERS + bytes - sizeof words);
  return v8_mix(words[0] + length, words[1]) | 1;
}

// The first of two steps. Returns 0 for a builtin, and for what is no SharedFunctionInfo at all. The script
// and the file stay as they were if the function before had the same.
V8_INLINE int v8_identify_script(v8_memory* memory, const struct v8_settings* settings,
                                 struct v8_identity* identity, struct v8_function_parts* parts) {
  enum { SCRIPT_NAME = 2, SCRIPT_ID = 8, WORDS = 8 };
  __u64 words[WORDS];
  if (!v8_is_object(identity->shared)) return 0;
  v8_read(memory, words, sizeof words, identity->shared - 1);
  const int shifted = settings->has_trusted_data != 0;
  const __u64 script = shifted ? words[5] : words[4];
  parts->code = words[1];
  parts->scope = shifted ? words[3] : words[2];
  identity->literal_id = (__u32)((shifted ? words[7] : words[6]) >> 32);
  if (!v8_is_object(parts->code) || !v8_is_object(script) || !v8_is_object(parts->scope)) return 0;
  if (script == parts->script) return 1;
  v8_read(memory, words, sizeof words, script - 1 + sizeof(__u64));
  parts->script = script;
  parts->file = words[SCRIPT_NAME - 1];
  identity->script_id = (__u32)(words[SCRIPT_ID - 1] >> 32);
  identity->file_check = v8_string_check(memory, parts->file);
  return 1;
}

// The second step. In a ScopeInfo, the name follows the locals, and the inferred name follows that.
V8_INLINE void v8_identify_name(v8_memory* memory, const struct v8_settings* settings,
                                struct v8_identity* identity, struct v8_function_parts* parts) {
  enum { SCOPE_TYPE = 0xf, HAS_NAME = 0x3000, HAS_INFERRED_NAME = 0x4000, LEAST_HASHED_LOCALS = 75 };
  __u64 words[3];
  v8_read(memory, words, sizeof words, parts->scope - 1 + sizeof(__u64));
  const __u64 flags = words[0] >> (settings->scope_flags_shift & 32), locals = words[2] >> 32;
  const __u64 skipped = locals + (locals < LEAST_HASHED_LOCALS ? locals : 1) +
                        ((flags & SCOPE_TYPE) == settings->module_scope ? 1 : 0);
  const __u64 names = parts->scope - 1 + settings->scope_locals + skipped * sizeof(__u64);
  v8_read(memory, words, sizeof words, names);
  parts->after_names = names + sizeof(__u64) * ((flags & HAS_INFERRED_NAME) != 0 ? 3 : 2);
  parts->name = (flags & HAS_NAME) != 0 ? words[0] : 0;
  identity->name_check = v8_string_check(memory, parts->name);
  if (identity->name_check != 0 || (flags & HAS_INFERRED_NAME) == 0) return;
  parts->name = words[2];
  identity->name_check = v8_string_check(memory, parts->name);
}

#ifdef __cplusplus
}  // namespace flamewright::v8
#endif
