#include "fs/shelf/numbering.h"

#include "resolver/base/hash.h"

/* One that has never been lent, or else the one that has lain longest; 0 if there is none. */
static uint32_t choose_block(const struct numbering *numbering, uint64_t seed)
{
	const struct number_block *blocks = numbering->blocks;
	uint32_t best = 0;

	for (uint32_t step = 0; step < NUMBER_BLOCKS; step++) {
		uint32_t block = (uint32_t)((seed % NUMBER_BLOCKS + step) % NUMBER_BLOCKS);

		if (!block || blocks[block].references)
			continue;
		if (!blocks[block].last_use)
			return block;
		if (!best || blocks[block].last_use < blocks[best].last_use)
			best = block;
	}
	return best;
}

uint32_t numbering_lend(struct numbering *numbering, struct borrower *borrower, uint32_t own)
{
	uint32_t index = own / NUMBERS_IN_BLOCK;

	while (borrower->blocks.count <= index)
		vec_push(NULL, &borrower->blocks, 0);
	uint32_t chosen = borrower->blocks.items[index]
				  ?: choose_block(numbering, hash_number(borrower->seed, index));
	struct number_block *block = &numbering->blocks[chosen];

	if (!chosen)
		return NO_INDEX;
	if (block->borrower)
		block->borrower->blocks.items[block->index] = 0;
	block->borrower = borrower;
	block->index = index;
	block->last_use = ++numbering->uses;
	borrower->blocks.items[index] = chosen;
	return chosen * NUMBERS_IN_BLOCK + own % NUMBERS_IN_BLOCK;
}

struct borrower *numbering_find(const struct numbering *numbering, uint32_t number, uint32_t *own)
{
	if (number / NUMBERS_IN_BLOCK >= NUMBER_BLOCKS)
		return NULL;
	const struct number_block *block = &numbering->blocks[number / NUMBERS_IN_BLOCK];

	*own = block->index * NUMBERS_IN_BLOCK + number % NUMBERS_IN_BLOCK;
	return block->borrower;
}

void numbering_take_back(struct numbering *numbering, struct borrower *borrower)
{
	vec_each(block, &borrower->blocks)
		numbering->blocks[*block].borrower = NULL;
	free(borrower->blocks.items);
	borrower->blocks = (u32_vec){0};
}

void numbering_count(struct numbering *numbering, uint32_t number, int64_t references)
{
	if (number / NUMBERS_IN_BLOCK < NUMBER_BLOCKS)
		numbering->blocks[number / NUMBERS_IN_BLOCK].references += (uint64_t)references;
}
