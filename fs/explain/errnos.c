#include "fs/explain/errnos.h"

#include <elf.h>

#include "resolver/base/macros.h"
#include "resolver/base/str.h"

/* A few ports took their numbers from the Unix that their machines ran before. */
enum numbering {
	NUMBERING_USUAL,
	NUMBERING_MIPS,
	NUMBERING_PARISC,
	NUMBERING_POWERPC,
	NUMBERING_SPARC,
	NUMBERINGS,
};

/* clang-format off */
#define EVERYWHERE(number) {number, number, number, number, number}
/* clang-format on */

/* Of two names for a number, the first is given out. A port that lacks a name has 0. */
static const struct {
	const char *name;
	uint16_t numbers[NUMBERINGS];
} errnos[] = {
	{"EPERM", EVERYWHERE(1)},
	{"ENOENT", EVERYWHERE(2)},
	{"ESRCH", EVERYWHERE(3)},
	{"EINTR", EVERYWHERE(4)},
	{"EIO", EVERYWHERE(5)},
	{"ENXIO", EVERYWHERE(6)},
	{"E2BIG", EVERYWHERE(7)},
	{"ENOEXEC", EVERYWHERE(8)},
	{"EBADF", EVERYWHERE(9)},
	{"ECHILD", EVERYWHERE(10)},
	{"EAGAIN", EVERYWHERE(11)},
	{"ENOMEM", EVERYWHERE(12)},
	{"EACCES", EVERYWHERE(13)},
	{"EFAULT", EVERYWHERE(14)},
	{"ENOTBLK", EVERYWHERE(15)},
	{"EBUSY", EVERYWHERE(16)},
	{"EEXIST", EVERYWHERE(17)},
	{"EXDEV", EVERYWHERE(18)},
	{"ENODEV", EVERYWHERE(19)},
	{"ENOTDIR", EVERYWHERE(20)},
	{"EISDIR", EVERYWHERE(21)},
	{"EINVAL", EVERYWHERE(22)},
	{"ENFILE", EVERYWHERE(23)},
	{"EMFILE", EVERYWHERE(24)},
	{"ENOTTY", EVERYWHERE(25)},
	{"ETXTBSY", EVERYWHERE(26)},
	{"EFBIG", EVERYWHERE(27)},
	{"ENOSPC", EVERYWHERE(28)},
	{"ESPIPE", EVERYWHERE(29)},
	{"EROFS", EVERYWHERE(30)},
	{"EMLINK", EVERYWHERE(31)},
	{"EPIPE", EVERYWHERE(32)},
	{"EDOM", EVERYWHERE(33)},
	{"ERANGE", EVERYWHERE(34)},
	{"EDEADLK", {35, 45, 45, 35, 78}},
	{"ENAMETOOLONG", {36, 78, 248, 36, 63}},
	{"ENOLCK", {37, 46, 46, 37, 79}},
	{"ENOSYS", {38, 89, 251, 38, 90}},
	{"ENOTEMPTY", {39, 93, 247, 39, 66}},
	{"ELOOP", {40, 90, 249, 40, 62}},
	{"ENOMSG", {42, 35, 35, 42, 75}},
	{"EIDRM", {43, 36, 36, 43, 77}},
	{"ECHRNG", {44, 37, 37, 44, 94}},
	{"EL2NSYNC", {45, 38, 38, 45, 95}},
	{"EL3HLT", {46, 39, 39, 46, 96}},
	{"EL3RST", {47, 40, 40, 47, 97}},
	{"ELNRNG", {48, 41, 41, 48, 98}},
	{"EUNATCH", {49, 42, 42, 49, 99}},
	{"ENOCSI", {50, 43, 43, 50, 100}},
	{"EL2HLT", {51, 44, 44, 51, 101}},
	{"EBADE", {52, 50, 160, 52, 102}},
	{"EBADR", {53, 51, 161, 53, 103}},
	{"EXFULL", {54, 52, 162, 54, 104}},
	{"ENOANO", {55, 53, 163, 55, 105}},
	{"EBADRQC", {56, 54, 164, 56, 106}},
	{"EBADSLT", {57, 55, 165, 57, 107}},
	{"EBFONT", {59, 59, 166, 59, 109}},
	{"ENOSTR", {60, 60, 54, 60, 72}},
	{"ENODATA", {61, 61, 51, 61, 111}},
	{"ETIME", {62, 62, 52, 62, 73}},
	{"ENOSR", {63, 63, 53, 63, 74}},
	{"ENONET", {64, 64, 50, 64, 80}},
	{"ENOPKG", {65, 65, 55, 65, 113}},
	{"EREMOTE", {66, 66, 71, 66, 71}},
	{"ENOLINK", {67, 67, 57, 67, 82}},
	{"EADV", {68, 68, 58, 68, 83}},
	{"ESRMNT", {69, 69, 59, 69, 84}},
	{"ECOMM", {70, 70, 60, 70, 85}},
	{"EPROTO", {71, 71, 61, 71, 86}},
	{"EMULTIHOP", {72, 74, 64, 72, 87}},
	{"EDOTDOT", {73, 73, 66, 73, 88}},
	{"EBADMSG", {74, 77, 67, 74, 76}},
	{"EOVERFLOW", {75, 79, 72, 75, 92}},
	{"ENOTUNIQ", {76, 80, 167, 76, 115}},
	{"EBADFD", {77, 81, 168, 77, 93}},
	{"EREMCHG", {78, 82, 169, 78, 89}},
	{"ELIBACC", {79, 83, 170, 79, 114}},
	{"ELIBBAD", {80, 84, 171, 80, 112}},
	{"ELIBSCN", {81, 85, 172, 81, 124}},
	{"ELIBMAX", {82, 86, 173, 82, 123}},
	{"ELIBEXEC", {83, 87, 174, 83, 110}},
	{"EILSEQ", {84, 88, 47, 84, 122}},
	{"ERESTART", {85, 91, 175, 85, 116}},
	{"ESTRPIPE", {86, 92, 176, 86, 91}},
	{"EUSERS", {87, 94, 68, 87, 68}},
	{"ENOTSOCK", {88, 95, 216, 88, 38}},
	{"EDESTADDRREQ", {89, 96, 217, 89, 39}},
	{"EMSGSIZE", {90, 97, 218, 90, 40}},
	{"EPROTOTYPE", {91, 98, 219, 91, 41}},
	{"ENOPROTOOPT", {92, 99, 220, 92, 42}},
	{"EPROTONOSUPPORT", {93, 120, 221, 93, 43}},
	{"ESOCKTNOSUPPORT", {94, 121, 222, 94, 44}},
	{"EOPNOTSUPP", {95, 122, 223, 95, 45}},
	{"EPFNOSUPPORT", {96, 123, 224, 96, 46}},
	{"EAFNOSUPPORT", {97, 124, 225, 97, 47}},
	{"EADDRINUSE", {98, 125, 226, 98, 48}},
	{"EADDRNOTAVAIL", {99, 126, 227, 99, 49}},
	{"ENETDOWN", {100, 127, 228, 100, 50}},
	{"ENETUNREACH", {101, 128, 229, 101, 51}},
	{"ENETRESET", {102, 129, 230, 102, 52}},
	{"ECONNABORTED", {103, 130, 231, 103, 53}},
	{"ECONNRESET", {104, 131, 232, 104, 54}},
	{"ENOBUFS", {105, 132, 233, 105, 55}},
	{"EISCONN", {106, 133, 234, 106, 56}},
	{"ENOTCONN", {107, 134, 235, 107, 57}},
	{"ESHUTDOWN", {108, 143, 236, 108, 58}},
	{"ETOOMANYREFS", {109, 144, 237, 109, 59}},
	{"ETIMEDOUT", {110, 145, 238, 110, 60}},
	{"ECONNREFUSED", {111, 146, 239, 111, 61}},
	{"EHOSTDOWN", {112, 147, 241, 112, 64}},
	{"EHOSTUNREACH", {113, 148, 242, 113, 65}},
	{"EALREADY", {114, 149, 244, 114, 37}},
	{"EINPROGRESS", {115, 150, 245, 115, 36}},
	{"ESTALE", {116, 151, 70, 116, 70}},
	{"EUCLEAN", {117, 135, 177, 117, 117}},
	{"ENOTNAM", {118, 137, 178, 118, 118}},
	{"ENAVAIL", {119, 138, 179, 119, 119}},
	{"EISNAM", {120, 139, 180, 120, 120}},
	{"EREMOTEIO", {121, 140, 181, 121, 121}},
	{"EDQUOT", {122, 1133, 69, 122, 69}},
	{"ENOMEDIUM", {123, 159, 182, 123, 125}},
	{"EMEDIUMTYPE", {124, 160, 183, 124, 126}},
	{"ECANCELED", {125, 158, 253, 125, 127}},
	{"ENOKEY", {126, 161, 184, 126, 128}},
	{"EKEYEXPIRED", {127, 162, 185, 127, 129}},
	{"EKEYREVOKED", {128, 163, 186, 128, 130}},
	{"EKEYREJECTED", {129, 164, 187, 129, 131}},
	{"EOWNERDEAD", {130, 165, 254, 130, 132}},
	{"ENOTRECOVERABLE", {131, 166, 255, 131, 133}},
	{"ERFKILL", {132, 167, 256, 132, 134}},
	{"EHWPOISON", {133, 168, 257, 133, 135}},
	{"EWOULDBLOCK", {11, 11, 11, 11, 11}},
	{"EDEADLOCK", {35, 56, 45, 58, 108}},
	{"ECANCELLED", {0, 0, 253, 0, 0}},
	{"EINIT", {0, 141, 0, 0, 0}},
	{"ENOSYM", {0, 0, 215, 0, 0}},
	{"EPROCLIM", {0, 0, 0, 0, 67}},
	{"EREFUSED", {0, 0, 239, 0, 0}},
	{"EREMDEV", {0, 142, 0, 0, 0}},
	{"EREMOTERELEASE", {0, 0, 240, 0, 0}},
	{"ERREMOTE", {0, 0, 0, 0, 81}},
	/* The kernel's own, which programs should never see. */
	{"ERESTARTSYS", EVERYWHERE(512)},
	{"ERESTARTNOINTR", EVERYWHERE(513)},
	{"ERESTARTNOHAND", EVERYWHERE(514)},
	{"ENOIOCTLCMD", EVERYWHERE(515)},
	{"ERESTART_RESTARTBLOCK", EVERYWHERE(516)},
	{"EPROBE_DEFER", EVERYWHERE(517)},
	{"EOPENSTALE", EVERYWHERE(518)},
	{"ENOPARAM", EVERYWHERE(519)},
	{"EBADHANDLE", EVERYWHERE(521)},
	{"ENOTSYNC", EVERYWHERE(522)},
	{"EBADCOOKIE", EVERYWHERE(523)},
	{"ENOTSUPP", EVERYWHERE(524)},
	{"ETOOSMALL", EVERYWHERE(525)},
	{"ESERVERFAULT", EVERYWHERE(526)},
	{"EBADTYPE", EVERYWHERE(527)},
	{"EJUKEBOX", EVERYWHERE(528)},
	{"EIOCBQUEUED", EVERYWHERE(529)},
	{"ERECALLCONFLICT", EVERYWHERE(530)},
	{"ENOGRACE", EVERYWHERE(531)},
};

static enum numbering numbering_of(const struct arch *arch)
{
	switch (arch->machine) {
	case EM_MIPS:
		return NUMBERING_MIPS;
	case EM_PARISC:
		return NUMBERING_PARISC;
	case EM_PPC:
	case EM_PPC64:
		return NUMBERING_POWERPC;
	case EM_SPARCV9:
		return NUMBERING_SPARC;
	default:
		return NUMBERING_USUAL;
	}
}

const char *errno_name(const struct arch *arch, uint32_t number)
{
	enum numbering numbering = numbering_of(arch);

	for (size_t i = 0; number && i < COUNT_OF(errnos); i++) {
		if (errnos[i].numbers[numbering] == number)
			return errnos[i].name;
	}
	return NULL;
}

uint32_t errno_named(const struct arch *arch, const char *name)
{
	for (size_t i = 0; i < COUNT_OF(errnos); i++) {
		if (str_equal(errnos[i].name, name))
			return errnos[i].numbers[numbering_of(arch)];
	}
	return 0;
}
