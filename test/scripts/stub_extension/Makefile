# An extension that builds in a second. It stands in for scd2 where only the scripts are under test.
EXTENSION = scd2
MODULES = scd2
DATA = scd2--0.sql
REGRESS = answer
override with_llvm = no
# PGXS may hold flags that only a newer compiler knows.
override CFLAGS = -fPIC
PG_CPPFLAGS = -idirafter $(srcdir)/make/include

PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

tuned: all

unit:
	cat $(srcdir)/unit.out
