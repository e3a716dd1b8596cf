VERSION := 0.1.0

BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

PACKAGES := fuse3 libelf libdw jansson zlib liblzma libzstd
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wwrite-strings -Wundef -Wvla -Wpointer-arith -Wconversion -Wno-sign-conversion
OWN_CPPFLAGS := -I. -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DPROBEFS_VERSION='"$(VERSION)"' \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES)))
OWN_CFLAGS := -std=gnu11 -pthread $(WARNINGS) $(if $(WERROR),-Werror) \
	$(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
LIBS := $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -lZydis

SOURCES := $(wildcard arch/*.c resolver/*.c resolver/*/*.c fs/*.c fs/*/*.c)
LIBRARY_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out fs/main.c,$(SOURCES)))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))

LINK = $(CC) $(OWN_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) $(LDLIBS)

.PHONY: all units clean print-flags print-version
.SECONDARY:

all: $(BUILD)/probefs

units: $(UNIT_TESTS)

$(BUILD)/probefs: $(BUILD)/fs/main.o $(BUILD)/libprobefs.a
	$(LINK)

$(BUILD)/tests/unit/%_test: $(BUILD)/tests/unit/%_test.o $(BUILD)/libprobefs.a
	$(LINK) -lcmocka

$(BUILD)/libprobefs.a: $(LIBRARY_OBJECTS)
	@rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(OWN_CPPFLAGS) $(CPPFLAGS) $(OWN_CFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# For clang-tidy.
print-flags:
	@echo $(subst ",\",$(OWN_CPPFLAGS)) -std=gnu11

print-version:
	@echo $(VERSION)

clean:
	rm -rf $(BUILD)

-include $(patsubst %.c,$(BUILD)/%.d,$(SOURCES)) $(UNIT_TESTS:=.d)
