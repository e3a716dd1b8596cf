/* Boot images and snapshots: containers, codecs, kallsyms, and the search for tables. */
#include <sys/mman.h>
#include <unistd.h>

#include "resolver/boot/recovery.h"
#include "resolver/boot/snapshot.h"
#include "resolver/boot/unwrap.h"
#include "tests/fuzz/fuzz.h"

static void open_modules(const struct elf_file *snapshot)
{
	AUTO_ARENA struct arena arena = {0};
	string_vec names = snapshot_modules(snapshot, &arena);

	for (size_t i = 0; i < MIN(names.count, 4); i++)
		elf_file_close(snapshot_open_module(snapshot, names.items[i]));
}

/* The input is also tried as its own System.map, since that takes any lines that it can read. */
static void recover(const char *path, const char *symbols)
{
	struct error error;
	struct elf_file *file = unwrap_file(path, &error);

	if (file && arch_find(file->machine, file->word_size, file->flags) &&
	    (file->form != FORM_ELF || elf_section(file, ".rodata")) &&
	    recover_kernel(file, symbols, &error) && file->form == FORM_SNAPSHOT)
		open_modules(file);
	elf_file_close(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("image", 0);
	AUTO_FREE char *path = xprintf("/proc/self/fd/%d", fd);

	if (write(fd, data, size) != (ssize_t)size)
		abort();
	recover(path, NULL);
	recover(path, path);
	close(fd);
	return 0;
}
