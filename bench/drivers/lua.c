/* Runs a script that sieves primes, sorts strings and switches between coroutines. */
#include "lauxlib.h"
#include "lualib.h"

static const char script[] =
    "local crossed, primes = {}, {}\n"
    "for n = 2, 2000000 do\n"
    "  if not crossed[n] then primes[#primes + 1] = n; for k = n * n, 2000000, n do crossed[k] = true end end\n"
    "end\n"
    "local words = {}\n"
    "for i, p in ipairs(primes) do words[i] = ('%x'):format(p):reverse():gsub('%d', '<%0>') end\n"
    "table.sort(words)\n"
    "local next_length = coroutine.wrap(function() for _, w in ipairs(words) do coroutine.yield(#w) end end)\n"
    "local total = 0\n"
    "for length in next_length do total = total + length end\n"
    "print(#primes, words[1000], total)\n";

int main(void) {
  lua_State *state = luaL_newstate();
  luaL_openlibs(state);
  return luaL_dostring(state, script);
}
