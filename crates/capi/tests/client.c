/* Calls every function of the header. Its argument names the object file to write. */
#include <inbounds.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n%s\n", __LINE__, #condition, inbounds_error()), exit(1)))
#define FAILS(call, cause) CHECK(!(call) && strstr(inbounds_error(), cause))

static InboundsModule *read_text(const char *name, const char *text) {
  return inbounds_module_read(name, text, strlen(text));
}

static int offset(int x) { return x + 100; }

int main(int argc, char **argv) {
  CHECK(argc == 2 && *inbounds_version() && !*inbounds_error());
  FAILS(read_text("bad.ll", "define i32 @f() {\n  ret i8 0\n}"), "bad.ll:2:");
  FAILS(inbounds_module_read(NULL, "", 0), "the name is NULL");
  FAILS(inbounds_module_write(NULL, INBOUNDS_TEXT), "the module is NULL");

  InboundsModule *square = read_text("square.ll", "define i32 @square(i32 %x) {\n %y = mul i32 %x, %x\n ret i32 %y\n}");
  InboundsModule *user = read_text("user.ll", "declare i32 @square(i32)\ndeclare i32 @offset(i32)\n"
                                              "define i32 @run() {\n %a = call i32 @square(i32 7)\n"
                                              " %b = call i32 @offset(i32 %a)\n ret i32 %b\n}");
  const InboundsModule *both[] = {user, square}, *twice[] = {square, square};
  FAILS(inbounds_module_link(twice, 2), "square");
  InboundsModule *linked = inbounds_module_link(both, 2);
  CHECK(linked);
  inbounds_module_free(square);
  inbounds_module_free(user);

  FAILS(inbounds_module_optimize(linked, "sora"), "did you mean 'sroa'");
  FAILS(inbounds_module_set_processor(linked, "z80", ""), "unknown processor");
  CHECK(inbounds_module_set_processor(linked, "x86-64", "+popcnt") && inbounds_module_set_dialect(linked, "18"));
  CHECK(inbounds_module_optimize(linked, "default<O2>"));
  FAILS(inbounds_module_write(linked, 9), "not a format");
  InboundsBuffer *written[4];
  for (int format = INBOUNDS_TEXT; format <= INBOUNDS_ASSEMBLY; format++)
    CHECK((written[format] = inbounds_module_write(linked, format)));
  inbounds_module_free(linked);
  CHECK(strstr(inbounds_buffer_data(written[INBOUNDS_TEXT]), "@offset(i32 49)"));
  CHECK(strstr(inbounds_buffer_data(written[INBOUNDS_ASSEMBLY]), "$49"));
  FILE *file = fopen(argv[1], "wb");
  CHECK(fwrite(inbounds_buffer_data(written[INBOUNDS_OBJECT]), inbounds_buffer_size(written[INBOUNDS_OBJECT]), 1, file));
  fclose(file);

  InboundsBuffer *bitcode = written[INBOUNDS_BITCODE];
  InboundsModule *again = inbounds_module_read("again.bc", inbounds_buffer_data(bitcode), inbounds_buffer_size(bitcode));
  for (int format = INBOUNDS_TEXT; format <= INBOUNDS_ASSEMBLY; format++)
    inbounds_buffer_free(written[format]);
  InboundsJit *jit = inbounds_jit_new();
  uint64_t code = inbounds_jit_add(jit, again);
  CHECK(code);
  inbounds_module_free(again);
  FAILS(inbounds_jit_lookup(jit, "run"), "'offset' is not defined");
  CHECK(inbounds_jit_define(jit, "offset", (void *)offset));
  int (*run)(void) = (int (*)(void))inbounds_jit_lookup(jit, "run");
  CHECK(run && run() == 149);
  CHECK(inbounds_jit_remove(jit, code));
  FAILS(inbounds_jit_remove(jit, code), "has been removed");
  FAILS(inbounds_jit_lookup(jit, "run"), "'run' is not defined");
  inbounds_jit_free(jit);
  inbounds_jit_free(NULL);
  inbounds_module_free(NULL);
  inbounds_buffer_free(NULL);
  return 0;
}
