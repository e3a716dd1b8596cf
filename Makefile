VERSION := 0.1.0

BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
INSTALL ?= install

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
SBINDIR ?= $(PREFIX)/sbin
MANDIR ?= $(PREFIX)/share/man
DOCDIR ?= $(PREFIX)/share/doc/probefs
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions

PACKAGES := fuse3 libelf libdw jansson zlib liblzma libzstd liblz4 lzo2 libmd
LEAST_FUSE := 3.12
LEAST_ZYDIS := 4
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wwrite-strings -Wundef -Wvla -Wpointer-arith -Wconversion -Wno-sign-conversion
OWN_CPPFLAGS := -I. -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DPROBEFS_VERSION='"$(VERSION)"' \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES)))
OWN_CFLAGS := -std=gnu11 -pthread $(WARNINGS) $(if $(WERROR),-Werror) \
	$(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
LIBS := $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -lZydis -lbz2 -lfdt -liberty

SOURCES := $(wildcard arch/*.c resolver/*/*.c resolver/*/*/*.c fs/*.c fs/*/*.c)
LIBRARY_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out fs/main.c,$(SOURCES)))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))
TEST_TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/tools/*.c))
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c))
APPLY_PARTS := $(sort $(wildcard scripts/apply.d/*.sh))
COMMANDS := probefs probefs-apply probefs-export-nfs
DOCS := $(wildcard README.md docs/*.md)

LINK = $(CC) $(OWN_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) $(LDLIBS)

.PHONY: all check-libraries units fuzzers install uninstall clean print-apply print-flags print-version
.SECONDARY:

all: $(BUILD)/probefs

units: $(UNIT_TESTS) $(TEST_TOOLS)

fuzzers: $(FUZZERS)

$(BUILD)/probefs: $(BUILD)/fs/main.o $(BUILD)/libprobefs.a
	$(LINK)

$(BUILD)/tests/unit/%_test: $(BUILD)/tests/unit/%_test.o $(BUILD)/libprobefs.a
	$(LINK) -lcmocka

$(TEST_TOOLS): %: %.o $(BUILD)/libprobefs.a
	$(LINK)

$(FUZZERS): %: %.o $(BUILD)/libprobefs.a
	$(LINK) -fsanitize=fuzzer

$(BUILD)/libprobefs.a: $(LIBRARY_OBJECTS)
	@rm -f $@
	$(AR) qcs $@ $^

# One line about a library that is missing or too old, before the compiler's hundreds.
check-libraries:
	@for name in $(PACKAGES); do $(PKG_CONFIG) --exists $$name || { echo "probefs needs the" \
		"headers of $$name; 'scripts/packages build' installs them on Debian" >&2; exit 1; }; done
	@$(PKG_CONFIG) --atleast-version=$(LEAST_FUSE) fuse3 || { echo "probefs needs libfuse" \
		"$(LEAST_FUSE) or later, and this is $$($(PKG_CONFIG) --modversion fuse3)" >&2; exit 1; }
	@echo '_Static_assert(ZYDIS_VERSION_MAJOR(ZYDIS_VERSION) >= $(LEAST_ZYDIS), "");' | \
		$(CC) $(CPPFLAGS) $(CFLAGS) -include Zydis/Zydis.h -fsyntax-only -x c - 2>/dev/null || \
		{ echo "probefs needs Zydis $(LEAST_ZYDIS) or later, and $(CC) finds none" >&2; exit 1; }

$(BUILD)/%.o: %.c | check-libraries
	@mkdir -p $(@D)
	$(CC) $(OWN_CPPFLAGS) $(CPPFLAGS) $(OWN_CFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/fs/pages/embedded.o: fs/pages/README.txt fs/pages/FOLDER.txt scripts/apply
# Link-time optimisation does not see what assembly defines, and would leave the file out.
$(BUILD)/fs/pages/embedded.o: override CFLAGS += -fno-lto

# The result is committed, so that a checkout has it before any build.
JOIN_APPLY = awk 'FNR == 1 && NR > 1 { print "" } { print }' $(APPLY_PARTS)
scripts/apply: $(APPLY_PARTS)
	$(JOIN_APPLY) >$@.new && chmod +x $@.new && mv $@.new $@

install: all
	$(INSTALL) -D $(BUILD)/probefs "$(DESTDIR)$(BINDIR)/probefs"
	$(INSTALL) scripts/apply "$(DESTDIR)$(BINDIR)/probefs-apply"
	$(INSTALL) scripts/export-nfs "$(DESTDIR)$(BINDIR)/probefs-export-nfs"
	sed 's|@BINDIR@|$(BINDIR)|' packaging/mount.fuse.probefs | \
		$(INSTALL) -D /dev/stdin "$(DESTDIR)$(SBINDIR)/mount.fuse.probefs"
	$(INSTALL) -D -m 644 -t "$(DESTDIR)$(MANDIR)/man1" $(COMMANDS:%=packaging/man/%.1)
	$(INSTALL) -D -m 644 -t "$(DESTDIR)$(COMPLETIONDIR)" $(COMMANDS:%=packaging/completion/%)
	$(foreach doc,$(DOCS),$(INSTALL) -D -m 644 $(doc) "$(DESTDIR)$(DOCDIR)/$(doc)" &&) true

uninstall:
	rm -f $(COMMANDS:%="$(DESTDIR)$(BINDIR)/%") "$(DESTDIR)$(SBINDIR)/mount.fuse.probefs" \
		$(COMMANDS:%="$(DESTDIR)$(MANDIR)/man1/%.1") \
		$(COMMANDS:%="$(DESTDIR)$(COMPLETIONDIR)/%") $(DOCS:%="$(DESTDIR)$(DOCDIR)/%")
	-rmdir "$(DESTDIR)$(DOCDIR)/docs" "$(DESTDIR)$(DOCDIR)"

# For scripts/lint.
print-apply:
	@$(JOIN_APPLY)

# For clang-tidy.
print-flags:
	@echo $(OWN_CPPFLAGS) -std=gnu11

print-version:
	@echo $(VERSION)

clean:
	rm -rf $(BUILD)

-include $(patsubst %.c,$(BUILD)/%.d,$(SOURCES)) $(UNIT_TESTS:=.d) $(TEST_TOOLS:=.d) $(FUZZERS:=.d)
