#include "resolver/path/terms.h"

#include "resolver/base/cursor.h"

enum {
	DEEPEST_LESSON = 64 /* through how many terms something that is learnt is handed back */
};

struct bits {
	uint64_t value, known;
};

void terms_reset(struct terms *terms)
{
	terms->all.count = 0;
	terms->is_contradicted = false;
	vec_push(NULL, &terms->all, {.kind = TERM_LOST});
}

void terms_take_back(struct terms *terms, size_t count)
{
	while (terms->journal.count) {
		const struct term_record *record = &terms->journal.items[--terms->journal.count];

		terms->all.items[record->number].bits = record->bits;
		terms->all.items[record->number].known = record->known;
	}
	terms->all.count = count;
	terms->is_contradicted = false;
}

enum answer_kind terms_judge(const struct terms *terms, uint32_t facts, struct condition condition)
{
	const struct term *term = term_at(terms, facts);
	bool is_any = term->bits & term->known & condition.facts;

	if (!condition.is_set)
		return ANSWER_YES;
	if (!condition.facts || (!is_any && ~term->known & condition.facts))
		return ANSWER_UNKNOWN;
	return is_any != condition.is_negated ? ANSWER_YES : ANSWER_NO;
}

static struct bits compare(const struct term *term, const struct term *left,
			   const struct term *right)
{
	unsigned width = term->width;
	uint64_t a = left->bits & width_mask(width);
	uint64_t b = right->bits & width_mask(width);

	if (!term_is_known(left, width) || !term_is_known(right, width))
		return (struct bits){0, (a ^ b) & left->known & right->known ? FACT_EQUAL : 0};
	bool is_less = term->deed == DEED_COMPARE_UNSIGNED
			       ? a < b
			       : sign_extend(a, width) < sign_extend(b, width);

	return (struct bits){(a == b ? FACT_EQUAL : 0) | (a < b ? FACT_BELOW : 0) |
				     (is_less ? FACT_LESS : 0) |
				     (sign_extend(a - b, width) < 0 ? FACT_NEGATIVE : 0),
			     UINT64_MAX};
}

static struct bits extend(struct bits narrow, const struct term *term)
{
	uint64_t low = width_mask(term->width);
	uint64_t sign = (low >> 1) + 1;
	struct bits wide = {narrow.value & low, narrow.known & low};

	if (term->extension == EXTEND_ZERO || (term->extension == EXTEND_SIGN && wide.known & sign))
		wide.known |= ~low;
	if (term->extension == EXTEND_SIGN && wide.value & sign)
		wide.value |= ~low;
	return wide;
}

static struct bits evaluate_deed(const struct terms *terms, const struct term *term)
{
	const struct term *a = term_at(terms, term->left);
	const struct term *b = term_at(terms, term->right);
	uint64_t both = a->known & b->known;
	/* A sum is known up to the first bit that either side lacks. */
	uint64_t lowest = both & ~(both + 1);
	enum answer_kind answer;

	switch ((enum deed_kind)term->deed) {
	case DEED_COPY:
		return extend((struct bits){a->bits, a->known}, term);
	case DEED_ADD:
		return extend((struct bits){a->bits + b->bits, lowest}, term);
	case DEED_SUBTRACT:
		return extend((struct bits){a->bits - b->bits, lowest}, term);
	case DEED_AND:
		return extend((struct bits){a->bits & b->bits,
					    both | (a->known & ~a->bits) | (b->known & ~b->bits)},
			      term);
	case DEED_OR:
		return extend((struct bits){a->bits | b->bits, both | a->bits | b->bits}, term);
	case DEED_XOR:
		return extend((struct bits){a->bits ^ b->bits, both}, term);
	case DEED_COMPARE:
	case DEED_COMPARE_UNSIGNED:
		return compare(term, a, b);
	case DEED_TEST:
		answer = terms_judge(terms, term->facts, term->condition);
		return (struct bits){answer == ANSWER_YES, answer ? UINT64_MAX : ~UINT64_C(1)};
	case DEED_LOAD:
		return extend((struct bits){0}, term);
	default:
		return (struct bits){0};
	}
}

static struct bits evaluate_choice(const struct terms *terms, const struct term *term)
{
	enum answer_kind answer = terms_judge(terms, term->facts, term->condition);
	const struct term *one = term_at(terms, answer == ANSWER_YES ? term->right : term->left);
	const struct term *other = term_at(terms, answer == ANSWER_NO ? term->left : term->right);

	return (struct bits){one->bits, one->known & other->known & ~(one->bits ^ other->bits)};
}

/* Unknown bits are kept 0. */
static void merge(struct terms *terms, struct term *term, struct bits more)
{
	terms->is_contradicted |= ((term->bits ^ more.value) & term->known & more.known) != 0;
	term->bits = (term->bits & ~more.known) | (more.value & more.known);
	term->known |= more.known;
}

static void evaluate(struct terms *terms, struct term *term)
{
	if (term->kind == TERM_DEED)
		merge(terms, term, evaluate_deed(terms, term));
	else if (term->kind == TERM_CHOICE)
		merge(terms, term, evaluate_choice(terms, term));
}

uint32_t terms_add(struct terms *terms, struct term term)
{
	evaluate(terms, &term);
	vec_push(NULL, &terms->all, term);
	return (uint32_t)terms->all.count - 1;
}

static void learn(struct terms *terms, uint32_t number, struct bits lesson, unsigned depth);

static void learn_answer(struct terms *terms, uint32_t facts, struct condition condition,
			 bool holds, unsigned depth)
{
	const struct term *term = term_at(terms, facts);
	uint64_t open = condition.facts & ~(term->known & ~term->bits);

	if (holds == condition.is_negated)
		learn(terms, facts, (struct bits){0, condition.facts}, depth);
	else if (open && !(open & (open - 1)))
		learn(terms, facts, (struct bits){open, open}, depth);
	else if (!open && condition.facts)
		terms->is_contradicted = true;
}

static void teach_choice(struct terms *terms, const struct term *term, unsigned depth)
{
	enum answer_kind answer = terms_judge(terms, term->facts, term->condition);
	const struct term *left = term_at(terms, term->left);
	const struct term *right = term_at(terms, term->right);

	if (!answer && (left->bits ^ term->bits) & left->known & term->known)
		answer = ANSWER_YES;
	else if (!answer && (right->bits ^ term->bits) & right->known & term->known)
		answer = ANSWER_NO;
	if (!answer)
		return;
	learn_answer(terms, term->facts, term->condition, answer == ANSWER_YES, depth);
	learn(terms, answer == ANSWER_YES ? term->right : term->left,
	      (struct bits){term->bits, term->known}, depth);
}

static void teach_operands(struct terms *terms, const struct term *term, unsigned depth)
{
	const struct term *left = term_at(terms, term->left);
	const struct term *right = term_at(terms, term->right);
	uint64_t mask = width_mask(term->width);
	uint64_t known = term->known & mask;
	bool is_invertible = known == mask && term_is_known(right, term->width);

	if (term->deed == DEED_COPY)
		learn(terms, term->left, (struct bits){term->bits, known}, depth);
	else if (term->deed == DEED_ADD && is_invertible)
		learn(terms, term->left, (struct bits){term->bits - right->bits, mask}, depth);
	else if (term->deed == DEED_SUBTRACT && is_invertible)
		learn(terms, term->left, (struct bits){term->bits + right->bits, mask}, depth);
	else if (term->deed == DEED_SUBTRACT && known == mask && term_is_known(left, term->width))
		learn(terms, term->right, (struct bits){left->bits - term->bits, mask}, depth);
	else if (term->deed == DEED_AND)
		learn(terms, term->left, (struct bits){term->bits, known & right->bits}, depth);
	else if (term->deed == DEED_XOR)
		learn(terms, term->left,
		      (struct bits){term->bits ^ right->bits, known & right->known}, depth);
	else if (term->deed == DEED_TEST && term->known & 1)
		learn_answer(terms, term->facts, term->condition, term->bits & 1, depth);
	else if ((term->deed == DEED_COMPARE || term->deed == DEED_COMPARE_UNSIGNED) &&
		 term->bits & FACT_EQUAL) {
		learn(terms, term->left, (struct bits){right->bits, right->known & mask}, depth);
		learn(terms, term->right, (struct bits){left->bits, left->known & mask}, depth);
	}
}

static void learn(struct terms *terms, uint32_t number, struct bits lesson, unsigned depth)
{
	struct term *term = &terms->all.items[number];
	bool is_news = lesson.known & ~term->known;

	if (number == NO_TERM || depth == DEEPEST_LESSON)
		return;
	if (terms->keeps_journal)
		vec_push(NULL, &terms->journal, {number, term->bits, term->known});
	/* What it is made of may have become known since. */
	if (is_news)
		evaluate(terms, term);
	merge(terms, term, lesson);
	if (is_news && term->kind == TERM_CHOICE)
		teach_choice(terms, term, depth + 1);
	else if (is_news && term->kind == TERM_DEED)
		teach_operands(terms, term, depth + 1);
}

void terms_learn(struct terms *terms, uint32_t number, uint64_t bits, uint64_t mask)
{
	learn(terms, number, (struct bits){bits, mask}, 0);
}

void terms_learn_answer(struct terms *terms, uint32_t facts, struct condition condition, bool holds)
{
	learn_answer(terms, facts, condition, holds, 0);
}

void terms_settle(struct terms *terms)
{
	vec_each(term, &terms->all) {
		if (term->known != UINT64_MAX)
			evaluate(terms, term);
	}
}
