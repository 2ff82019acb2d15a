#include "omptarget/map_table.h"

static void remove_node(rr_range_map *map, rr_range_node *node) {
  free(node->value);
  rr_range_map_remove(map, node);
}

static void remove_overlapping(rr_range_map *map, rr_address start, uint64_t size) {
  rr_range_node *node = rr_range_map_find(map, start);
  if (node)
    remove_node(map, node);
  while ((node = rr_range_map_first(map, start, 0)) && node->start - start < size)
    remove_node(map, node);
}

rr_status rr_map_table_add(rr_map_table *table, const rr_map_entry *entry, rr_address address) {
  bool is_member = (entry->type & TGT_MAP_MEMBER_OF) && !entry->slot;
  rr_range_map *map = is_member ? &table->members : &table->wholes;
  uint64_t size = rr_max(entry->size, 1);
  const rr_range_node *old = rr_range_map_find(map, entry->begin);
  if (old && old->count - old->start == address - entry->begin &&
      entry->begin + size <= old->start + old->size && ((rr_map_entry *)old->value)->size)
    return RR_OK;
  remove_overlapping(map, entry->begin, size);
  if (!is_member)
    remove_overlapping(&table->members, entry->begin, size);
  rr_map_entry *copy = malloc(sizeof *copy);
  rr_range_node *node;
  if (!copy || rr_range_map_insert(map, entry->begin, size, copy, &node) != RR_OK) {
    free(copy);
    return RR_OUT_OF_MEMORY();
  }
  *copy = *entry;
  node->count = address;
  return RR_OK;
}

rr_status rr_map_table_attach(rr_map_table *table, rr_address device_slot, rr_address host_target) {
  rr_range_node *node = rr_range_map_find(&table->slots, device_slot);
  if (!node)
    RR_TRY(rr_range_map_insert(&table->slots, device_slot, 1, NULL, &node));
  node->count = host_target;
  return RR_OK;
}

void rr_map_table_remove(rr_map_table *table, rr_address host) {
  rr_range_node *whole = rr_range_map_find(&table->wholes, host);
  if (!whole)
    return;
  remove_overlapping(&table->members, whole->start, whole->size);
  remove_overlapping(&table->slots, whole->count, whole->size);
  remove_node(&table->wholes, whole);
}

void rr_map_table_remove_code(rr_map_table *table, rr_address start, uint64_t size) {
  rr_range_map *maps[] = {&table->wholes, &table->members};
  for (size_t i = 0; i < RR_COUNT_OF(maps); i++) {
    rr_range_node *next;
    for (rr_range_node *node = rr_range_map_first(maps[i], 0, 0); node; node = next) {
      next = rr_range_map_next(maps[i], node);
      const rr_map_entry *entry = node->value;
      if (rr_address_of(entry->host_code) - start < size ||
          rr_address_of(entry->name) - start < size)
        remove_node(maps[i], node);
    }
  }
}

void rr_map_table_clear(rr_map_table *table) {
  rr_range_map_clear(&table->wholes, free);
  rr_range_map_clear(&table->members, free);
  rr_range_map_clear(&table->slots, NULL);
}

rr_address rr_map_table_translate(const rr_map_table *table, rr_address host) {
  const rr_range_node *node = rr_range_map_find(&table->wholes, host);
  return node ? node->count + (host - node->start) : 0;
}

const rr_range_node *rr_map_table_section_for(const rr_map_table *table, const rr_map_entry *entry,
                                              rr_address address) {
  const rr_range_node *next = rr_range_map_first(&table->wholes, entry->begin + 1, 0);
  if (!next || next->count - next->start != address - entry->begin)
    return NULL;
  bool reaches = entry->size ? next->start - entry->begin < entry->size
                             : ((const rr_map_entry *)next->value)->base <= entry->begin;
  return reaches ? next : NULL;
}

rr_status rr_map_table_list(const rr_map_table *table, rr_annotations *annotations) {
  const rr_range_map *maps[] = {&table->wholes, &table->members};
  for (size_t i = 0; i < RR_COUNT_OF(maps); i++) {
    RR_EACH_NODE (node, maps[i]) {
      RR_TRY(RR_PUSH(&annotations->variables, rr_map_entry_variable(node->value, node->count)));
    }
  }
  RR_EACH_NODE (slot, &table->slots) {
    rr_attachment attachment = {slot->start, rr_map_table_translate(table, slot->count)};
    RR_TRY(RR_PUSH(&annotations->attachments, attachment));
  }
  return RR_OK;
}
