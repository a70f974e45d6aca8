"""Uses the library that its argument names through ctypes."""
import sys
from concurrent.futures import ThreadPoolExecutor
from ctypes import CDLL, CFUNCTYPE, c_bool, c_char_p, c_double, c_int, c_size_t, c_uint64, c_void_p, string_at

library = CDLL(sys.argv[1])


def bind(name, result, *parameters):
    """A function that returns something raises the library's message if that is zero."""

    def check(value, *_):
        if result and not value:
            raise RuntimeError(library.inbounds_error().decode())
        return value

    function = getattr(library, f"inbounds_{name}")
    function.restype, function.argtypes, function.errcheck = result, parameters, check
    return function


library.inbounds_error.restype = c_char_p
read = bind("module_read", c_void_p, c_char_p, c_char_p, c_size_t)
optimize = bind("module_optimize", c_bool, c_void_p, c_char_p)
write = bind("module_write", c_void_p, c_void_p, c_int)
free_module = bind("module_free", None, c_void_p)
data, size = bind("buffer_data", c_void_p, c_void_p), bind("buffer_size", c_size_t, c_void_p)
free_buffer = bind("buffer_free", None, c_void_p)
add = bind("jit_add", c_uint64, c_void_p, c_void_p)
define = bind("jit_define", c_bool, c_void_p, c_char_p, c_void_p)
lookup = bind("jit_lookup", c_void_p, c_void_p, c_char_p)
remove = bind("jit_remove", c_bool, c_void_p, c_uint64)

Real = CFUNCTYPE(c_double, c_double)
jit = bind("jit_new", c_void_p)()
halve = Real(lambda x: x / 2)
define(jit, b"halve", halve)


def compile_and_run(number):
    text = f"""
    declare double @halve(double)
    declare double @cbrt(double)
    define double @f{number}(double %x) {{
      %root = call double @cbrt(double %x)
      %same = fmul double %root, 1.0
      %sum = fadd double %same, {number}.0
      %half = call double @halve(double %sum)
      ret double %half
    }}""".encode()
    module = read(b"f.ll", text, len(text))
    optimize(module, b"default<O2>")
    buffer = write(module, 0)
    assert b"fmul" not in string_at(data(buffer), size(buffer))
    free_buffer(buffer)
    code = add(jit, module)
    free_module(module)
    result = Real(lookup(jit, f"f{number}".encode()))(8.0)
    remove(jit, code)
    return result


with ThreadPoolExecutor(4) as pool:
    assert list(pool.map(compile_and_run, range(8))) == [(2 + number) / 2 for number in range(8)]
try:
    read(b"bad.ll", b"define", 6)
    sys.exit("a bad module was read")
except RuntimeError as error:
    assert str(error).startswith("bad.ll:1:"), error
bind("jit_free", None, c_void_p)(jit)
