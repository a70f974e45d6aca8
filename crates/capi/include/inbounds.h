/* The C API of inbounds: reads, links, optimizes, writes, compiles and runs LLVM IR.
 *
 * A function that fails returns NULL, false or 0, and inbounds_error() then says why. Strings are UTF-8 and end with a
 * zero. Nothing keeps a pointer that it is given, and each _free function accepts NULL. Nothing unwinds into
 * the caller: a fault of the library itself prints a message and aborts the process.
 *
 * Any number of threads may use one JIT, and may read one module. A function that takes a module without `const` needs
 * it to itself.
 */
#ifndef INBOUNDS_H
#define INBOUNDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct InboundsModule InboundsModule;
typedef struct InboundsBuffer InboundsBuffer;
typedef struct InboundsJit InboundsJit;

/* Such as "0.1.0". */
const char *inbounds_version(void);

/* The message of this thread's latest failure, or "". It lasts until the next. */
const char *inbounds_error(void);

/* Reads and verifies text or bitcode. `name` stands for the file in messages. */
InboundsModule *inbounds_module_read(const char *name, const void *data, size_t size);

/* Merges modules into a new one, and leaves them as they are. */
InboundsModule *inbounds_module_link(const InboundsModule *const *modules, size_t count);

/* Chooses a processor such as "x86-64-v3" or "native". `features` is a list such as "+avx2,-fma", or "". */
bool inbounds_module_set_processor(InboundsModule *module, const char *name, const char *features);

/* Chooses the release of LLVM that text and bitcode are written for, such as "14". */
bool inbounds_module_set_dialect(InboundsModule *module, const char *release);

/* Runs passes, written as for `opt -passes`: "default<O2>" or "sroa,instcombine". */
bool inbounds_module_optimize(InboundsModule *module, const char *passes);

void inbounds_module_free(InboundsModule *module);

enum {
  INBOUNDS_TEXT = 0,
  INBOUNDS_BITCODE = 1,
  /* These two are position-independent code for x86-64 Linux: an ELF file, and text for GNU as. */
  INBOUNDS_OBJECT = 2,
  INBOUNDS_ASSEMBLY = 3
};

/* The module in one of those formats. */
InboundsBuffer *inbounds_module_write(const InboundsModule *module, int format);

/* The bytes last as long as the buffer. A zero follows them, which the size does not count. */
const char *inbounds_buffer_data(const InboundsBuffer *buffer);
size_t inbounds_buffer_size(const InboundsBuffer *buffer);
void inbounds_buffer_free(InboundsBuffer *buffer);

/* The rest is only in a library that is built for x86-64 Linux with glibc. */

InboundsJit *inbounds_jit_new(void);

/* Compiles a module, and returns a number for its code. Modules may refer to each other in any order. */
uint64_t inbounds_jit_add(InboundsJit *jit, const InboundsModule *module);

/* Gives a name to a function or a variable of the caller. The libraries of the process need none. */
bool inbounds_jit_define(InboundsJit *jit, const char *name, void *address);

/* The address of a function or a variable. The first lookup in a module links it and runs its constructors. */
void *inbounds_jit_lookup(InboundsJit *jit, const char *name);

/* Frees the names of some code at once, and destroys it as soon as no other code is linked to it. */
bool inbounds_jit_remove(InboundsJit *jit, uint64_t code);

/* Destroys all of its code, which no thread may be running. */
void inbounds_jit_free(InboundsJit *jit);

#ifdef __cplusplus
}
#endif

#endif
