# make tuned: the library, compiled by a profile of its own work.

tuned.so: $(wildcard $(addprefix $(root)/,src/*/* sql/install/* make/training.sql make/tuned.* scripts/tune Makefile))
	@PG_CONFIG='$(bindir)/pg_config' CC='$(CC)' CXX='$(CXX)' $(root)/scripts/tune $@

# make install then takes this library as it is, since PGXS remakes no missing object whose sources are older.
.PHONY: tuned
tuned: tuned.so $(DATA_built)
	rm -rf joined
	cp $< $(shlib)

# Or else make -j tuned install would build the plain library meanwhile.
ifneq ($(filter tuned,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif
