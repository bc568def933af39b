EXTENSION = scd2
MODULE_big = scd2

# The checkout, which is not the current directory in a VPATH build.
root := $(patsubst %/,%,$(dir $(firstword $(MAKEFILE_LIST))))
release := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(root)/scd2.control)
relative = $(patsubst $(root)/%,%,$(sort $(wildcard $(addprefix $(root)/,$(1)))))

# Each folder of src/ is compiled as one unit, since most of a file's time would go into the headers that all share.
units := $(notdir $(call relative,src/*))
OBJS = $(units:%=joined/%.o)
DATA = $(call relative,sql/releases/*.sql sql/upgrade/*.sql)
DATA_built = scd2--$(release).sql

REGRESS = $(basename $(notdir $(call relative,sql/*.sql)))
REGRESS_OPTS = --inputdir=$(root) --load-extension=scd2 --encoding=UTF8 --no-locale
ISOLATION = $(basename $(notdir $(call relative,test/isolation/specs/*.spec)))
ISOLATION_OPTS = --inputdir=$(root)/test/isolation --load-extension=scd2

PG_CPPFLAGS = -I$(root)/src
PG_CXXFLAGS = -std=c++17 -Wextra -fvisibility-inlines-hidden -fno-semantic-interposition -fno-plt -MMD -MP $(EXTRA_CXXFLAGS)
SHLIB_LINK = -lstdc++ -lcrypto $(EXTRA_LDFLAGS)
EXTRA_CLEAN = joined tuned.so unit-tests

# PGXS builds JIT bitcode without CXXFLAGS, and nothing here is worth inlining into a query.
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
ifeq ($(wildcard $(PGXS)),)
$(error $(PG_CONFIG) leads to no PGXS: install the server's headers, or set PG_CONFIG to its pg_config)
endif
include $(PGXS)

# Calls from one folder's code to another's then go straight there, and need no lookup when the library is loaded.
ifeq ($(PORTNAME),linux)
SHLIB_LINK += -Wl,-Bsymbolic-functions
endif

# The server's headers are not ours to warn about.
override CPPFLAGS := -isystem $(includedir_server) $(CPPFLAGS) -idirafter $(root)/make/include

# PGXS names the compilers that built the server, which may be absent here, and flags that an older gcc rejects.
present_or = $(if $(shell command -v $(firstword $(1))),$(1),$(2))
CC := $(call present_or,$(CC),cc)
CXX := $(call present_or,$(CXX),c++)
override CFLAGS := $(filter-out -Wmissing-variable-declarations,$(CFLAGS))
override CXXFLAGS := $(filter-out -fexcess-precision=standard,$(CXXFLAGS))

-include $(OBJS:.o=.d)

$(OBJS:.o=.cpp): joined/%.cpp: $(root)/src/%/.
	@mkdir -p joined
	@printf '#include "%s"\n' $(patsubst src/%,%,$(call relative,src/$*/*.cpp)) >$@

$(OBJS): | joined/.
joined/.:
	@mkdir -p joined

$(DATA_built): $(sort $(wildcard $(root)/sql/install/*.sql))
	cat $^ > $@

include $(root)/make/command.mk
include $(root)/make/develop.mk
include $(root)/make/package.mk
include $(root)/make/tuned.mk
