/* Fills a ledger in memory, then joins, groups and updates it. */
#include <stdio.h>
#include "sqlite3.h"

static int show(void *unused, int count, char **cells, char **names) {
  for (int i = 0; i < count; i++) printf("%s%c", cells[i], i + 1 < count ? ' ' : '\n');
  return 0;
}

int main(void) {
  sqlite3 *db;
  sqlite3_open(":memory:", &db);
  return sqlite3_exec(db,
      "CREATE TABLE entry(id INTEGER PRIMARY KEY, account TEXT, cents INTEGER);"
      "WITH RECURSIVE n(i) AS (VALUES(1) UNION ALL SELECT i + 1 FROM n WHERE i < 200000)"
      "  INSERT INTO entry SELECT i, printf('acct-%d', i * 7919 % 4001), i * 31 % 1999 - 900 FROM n;"
      "CREATE INDEX by_account ON entry(account, cents);"
      "UPDATE entry SET cents = -cents WHERE account LIKE '%77%';"
      "SELECT account, sum(cents) AS total FROM entry GROUP BY account ORDER BY total DESC, account LIMIT 3;"
      "SELECT count(*) FROM entry a JOIN entry b ON a.account = b.account AND a.cents = -b.cents;",
      show, 0, 0);
}
