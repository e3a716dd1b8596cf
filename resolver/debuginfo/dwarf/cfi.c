/*
 * libdw is handed each frame section alone, wrapped in an ELF file that exists only in memory.
 * So it sees the bytes as we unpacked and relocated them, and a machine that it has no back end
 * for, such as mips, can pass as one that it has.
 */
#include "resolver/debuginfo/dwarf/cfi.h"

#include "resolver/base/job.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

static const char SECTION_NAMES[] = "\0.debug_frame\0.eh_frame";
enum {
	DEBUG_FRAME_NAME = 1,
	EH_FRAME_NAME = 14
};

/*
 * Its back end starts with a rule for the frame, which mips counts on, and presets no register
 * that another machine keeps a return address in.
 */
enum {
	STAND_IN_MACHINE = EM_CSKY
};

struct table {
	const struct elf_file *file;
	uint32_t name;
	uint16_t machine;
	bool is_open;
	Elf *elf;
	Dwarf *dwarf;
	Dwarf_CFI *cfi;
};

struct cfi {
	pthread_mutex_t lock; /* libdw fills its caches as it is asked */
	struct table tables[4];
};

struct cfi *cfi_create(const struct image *image)
{
	struct cfi *frames = xcalloc(1, sizeof(*frames));

	for (size_t i = 0; i < COUNT_OF(frames->tables); i++) {
		frames->tables[i] = (struct table){
			.file = i % 2 ? image->code : image->debug,
			.name = i % 2 ? EH_FRAME_NAME : DEBUG_FRAME_NAME,
			.machine = i < 2 ? image->code->machine : STAND_IN_MACHINE,
		};
	}
	return frames;
}

void cfi_destroy(struct cfi *frames)
{
	if (!frames)
		return;
	for (size_t i = 0; i < COUNT_OF(frames->tables); i++) {
		struct table *table = &frames->tables[i];

		if (table->dwarf)
			dwarf_end(table->dwarf);
		else
			dwarf_cfi_end(table->cfi);
		elf_end(table->elf);
	}
	free(frames);
}

static bool add_section(Elf *elf, GElf_Shdr header, const void *bytes)
{
	Elf_Scn *section = elf_newscn(elf);
	Elf_Data *data = elf_newdata(section);

	if (!data)
		return false;
	data->d_buf = (void *)bytes;
	data->d_size = header.sh_size;
	return gelf_update_shdr(section, &header);
}

static bool wrap_section(struct table *table, const struct section *section, int fd)
{
	GElf_Ehdr header;

	table->elf = elf_begin(fd, ELF_C_WRITE, NULL);
	if (!gelf_newehdr(table->elf, table->file->word_size == 8 ? ELFCLASS64 : ELFCLASS32) ||
	    !gelf_getehdr(table->elf, &header))
		return false;
	header.e_ident[EI_CLASS] = table->file->word_size == 8 ? ELFCLASS64 : ELFCLASS32;
	header.e_ident[EI_DATA] = table->file->big_endian ? ELFDATA2MSB : ELFDATA2LSB;
	header.e_version = EV_CURRENT;
	header.e_type = ET_EXEC;
	header.e_machine = table->machine;
	header.e_shstrndx = 1;

	GElf_Shdr names = {.sh_type = SHT_STRTAB, .sh_size = sizeof(SECTION_NAMES)};
	GElf_Shdr rules = {.sh_name = table->name,
			   .sh_type = SHT_PROGBITS,
			   .sh_addr = section->address,
			   .sh_size = section->size};

	return gelf_update_ehdr(table->elf, &header) &&
	       add_section(table->elf, names, SECTION_NAMES) &&
	       add_section(table->elf, rules, section->data);
}

/* libdw takes a section only as raw bytes, which a file has once it is written and read back. */
static bool reread(struct table *table, int fd)
{
	if (elf_update(table->elf, ELF_C_WRITE) < 0)
		return false;
	elf_end(table->elf);
	table->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	return !elf_cntl(table->elf, ELF_C_FDREAD);
}

static Dwarf_CFI *table_cfi(struct table *table)
{
	if (table->is_open)
		return table->cfi;
	const struct section *section = elf_section(table->file, SECTION_NAMES + table->name);
	if (!section || !section->data) {
		table->is_open = true;
		return NULL;
	}
	int fd = memfd_create("frames", MFD_CLOEXEC);

	if (fd < 0) {
		job_note_errno(errno);
		return NULL;
	}
	table->is_open = true;
	if (!wrap_section(table, section, fd) || !reread(table, fd)) {
		table->cfi = NULL;
	} else if (table->name == EH_FRAME_NAME) {
		table->cfi = dwarf_getcfi_elf(table->elf);
	} else {
		table->dwarf = dwarf_begin_elf(table->elf, DWARF_C_READ, NULL);
		table->cfi = dwarf_getcfi(table->dwarf);
	}
	close(fd);
	return table->cfi;
}

static void read_return_rule(Dwarf_Frame *rules, int column, struct frame *frame)
{
	Dwarf_Op room[3];
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_register(rules, column, room, &ops, &count))
		return;
	if (!count) {
		frame->return_rule = RETURN_ADDRESS_UNTOUCHED;
	} else if (count == 1 && ops[0].atom == DW_OP_regx) {
		frame->return_rule = RETURN_ADDRESS_IN_REGISTER;
		frame->return_register = ops[0].number;
	} else if (ops[0].atom == DW_OP_call_frame_cfa &&
		   (count == 1 || (count == 2 && ops[1].atom == DW_OP_plus_uconst))) {
		frame->return_rule = RETURN_ADDRESS_IN_FRAME;
		frame->return_offset = count == 2 ? (int64_t)ops[1].number : 0;
	}
}

static bool read_rules(Dwarf_Frame *rules, struct frame *frame)
{
	Dwarf_Addr start;
	Dwarf_Addr end;
	int column = dwarf_frame_info(rules, &start, &end, NULL);
	Dwarf_Op *ops;
	size_t count;

	if (column < 0 || dwarf_frame_cfa(rules, &ops, &count) || count != 1 ||
	    ops[0].atom != DW_OP_bregx)
		return false;
	*frame = (struct frame){
		.start = start,
		.end = end,
		.base_register = ops[0].number,
		.base_offset = (int64_t)ops[0].number2,
	};
	read_return_rule(rules, column, frame);
	return true;
}

bool cfi_frame_at(struct cfi *frames, uint64_t address, struct frame *frame)
{
	AUTO_FREE Dwarf_Frame *rules = NULL;

	pthread_mutex_lock(&frames->lock);
	for (size_t i = 0; i < COUNT_OF(frames->tables) && !rules; i++) {
		Dwarf_CFI *cfi = table_cfi(&frames->tables[i]);

		if (!cfi || dwarf_cfi_addrframe(cfi, address, &rules))
			rules = NULL;
	}
	bool is_known = rules && read_rules(rules, frame);

	pthread_mutex_unlock(&frames->lock);
	return is_known;
}
