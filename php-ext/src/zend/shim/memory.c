/* Memory. Some builds of PHP do not end the request at memory_limit: they note the error for the VM to raise, and kill
 * the process if it goes on allocating. Elsewhere these two report nothing, since emalloc() does not return. */

#include "php.h"

const int *larder_memory_state(void)
{
#ifdef ZEND_HAS_OOM
	_Static_assert(ZEND_OOM_STATE_PENDING == 1 && sizeof(zend_oom_state) == sizeof(int), "see memory.rs");
	return (const int *) &EG(delayed_oom).state;
#else
	static const int never = 0;
	return &never;
#endif
}

void larder_foresee_allocation(size_t size)
{
#ifdef ZEND_HAS_OOM
	if (zend_memory_usage(true) + size > (size_t) PG(memory_limit)) {
		void *probe = femalloc(size, true);
		if (probe) {
			efree(probe);
		}
	}
#endif
}

/* A constant size goes straight to its free list. */
HashTable *larder_allocate_table(void)
{
	return emalloc(sizeof(HashTable));
}

void *larder_allocate_smallest_entries(void)
{
	return emalloc(HT_SIZE_EX(HT_MIN_SIZE, HT_SIZE_TO_MASK(HT_MIN_SIZE)));
}
