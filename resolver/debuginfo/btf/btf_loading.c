#include "resolver/debuginfo/btf/btf_loading.h"

#include "resolver/base/text.h"
#include "resolver/debuginfo/btf/btf_routines.h"

/* kallsyms may leave out functions that are never run, such as those of .exit.text. */
enum {
	FUNCTIONS_FOR_EACH_STRAY = 200,
	LISTED_FOR_EACH_STRAY = 50,
};

static struct bytes own_section(const struct image *image, const char *name)
{
	struct bytes bytes = elf_section_bytes(image->code, name);

	return bytes.size ? bytes : elf_section_bytes(image->debug, name);
}

/* For a module that is mounted alone, the BTF that was given is its kernel's. */
static bool reads_given(const struct image *image)
{
	return image->given_btf.path &&
	       (image->kind != IMAGE_MODULE || !own_section(image, ".BTF").size);
}

/* A module was made on the kernel's own, whatever else describes that kernel. */
static struct bytes kernel_bytes(const struct image *module, const struct image *kernel)
{
	if (!kernel)
		return reads_given(module) ? (struct bytes){0} : module->given_btf.bytes;
	return own_section(kernel, ".BTF").size ? own_section(kernel, ".BTF")
						: kernel->given_btf.bytes;
}

static bool load_base(struct btf_store *btf, const struct image *kernel, struct error *error)
{
	const struct image *image = btf->unit.image;
	struct bytes stubs = own_section(image, ".BTF.base");
	struct bytes bytes = stubs.size ? stubs : kernel_bytes(image, kernel);

	if (image->kind != IMAGE_MODULE)
		return error_fail(error, ENOEXEC,
				  "is a module's; give the kernel's, which is "
				  "/sys/kernel/btf/vmlinux on the target");
	if (!bytes.size)
		return error_fail(error, ENOEXEC,
				  "continues its kernel's, which is not at hand; give that with "
				  "-o btf=FILE");
	if (!btf_table_read(&btf->base, bytes, error))
		return error_fail(error, ENOEXEC, "continues its kernel's, which %s", error->text);
	btf->base_is_stubs = stubs.size;
	btf_table_continue(&btf->table, &btf->base);
	return true;
}

static bool has_word_size(const struct btf_table *table, uint8_t word_size)
{
	for (uint32_t id = 1; id < btf_end_id(table); id++) {
		struct btf_record record = btf_record(table, id);

		if (record.kind == BTF_INT && record.name &&
		    (str_equal(record.name, "long int") || str_equal(record.name, "long")))
			return record.size == word_size;
	}
	return true;
}

/* BTF has no build id, so only the names of its functions can tell. */
static bool check_fit(struct btf_store *btf, struct btf_fit fit, struct error *error)
{
	const struct image *image = btf->unit.image;

	/* A snapshot has a module's BTF from the kernel itself, but not its freed __init code. */
	if ((image->kind == IMAGE_KERNEL || image->code->form == FORM_SNAPSHOT) &&
	    !reads_given(image))
		return true;
	bool may_lack_some = image->symbols.file->has_listed_symbols;

	if (fit.strays >
	    fit.functions / (may_lack_some ? LISTED_FOR_EACH_STRAY : FUNCTIONS_FOR_EACH_STRAY))
		return error_fail(error, ENOEXEC,
				  "%s: the image lacks %zu of its %zu functions, such as '%.80s'",
				  btf->table.base ? "does not continue this kernel's"
						  : "is of another build",
				  fit.strays, fit.functions, fit.first_stray);
	if (fit.strays && !may_lack_some)
		btf->store.warning =
			xprintf("the BTF may be of another build, and its types wrong: the image "
				"lacks %zu of its %zu functions, such as '%.80s'",
				fit.strays, fit.functions, fit.first_stray);
	return true;
}

static bool load(struct btf_store *btf, struct bytes bytes, const struct image *kernel,
		 struct error *error)
{
	const struct image *image = btf->unit.image;

	if (!btf_table_read(&btf->table, bytes, error) ||
	    (btf_table_is_split(&btf->table) && !load_base(btf, kernel, error)))
		return false;
	if (btf->table.big_endian != image->big_endian ||
	    !has_word_size(&btf->table, image->word_size))
		return error_fail(error, ENOEXEC, "is for another architecture than %s",
				  image->arch->name);
	return check_fit(btf, btf_bind_routines(btf, kernel), error);
}

bool btf_load(struct btf_store *btf, const struct image *kernel)
{
	const struct image *image = btf->unit.image;
	struct bytes bytes =
		reads_given(image) ? image->given_btf.bytes : own_section(image, ".BTF");
	struct error error;

	/* The conventions that we know are those of kernels. */
	if (!bytes.size || !image->symbols.all.count || image->kind == IMAGE_PROGRAM)
		return false;
	if (load(btf, bytes, kernel, &error))
		return true;
	btf->store.warning =
		reads_given(image) ? xprintf("the BTF in %s %s", image->given_btf.path, error.text)
				   : xprintf("its BTF %s", error.text);
	return false;
}
