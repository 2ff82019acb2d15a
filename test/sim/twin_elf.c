#include "test/sim/twin_elf.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void *twin_map_file(const char *path, size_t *size) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return NULL;
  *size = lseek(file, 0, SEEK_END);
  void *bytes = mmap(NULL, *size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  return bytes == MAP_FAILED ? NULL : bytes;
}

bool twin_elf_open(const void *bytes, twin_elf *elf) {
  if (strncmp(bytes, ELFMAG, SELFMAG) != 0)
    return false;
  *elf = (twin_elf){.bytes = bytes, .header = bytes};
  elf->sections = (const Elf64_Shdr *)(elf->bytes + elf->header->e_shoff);
  elf->segments = (const Elf64_Phdr *)(elf->bytes + elf->header->e_phoff);
  TWIN_EACH_SECTION(section, elf) {
    if (section->sh_type != SHT_SYMTAB && (section->sh_type != SHT_DYNSYM || elf->symbols))
      continue;
    elf->symbols = (const Elf64_Sym *)(elf->bytes + section->sh_offset);
    elf->symbol_count = section->sh_size / sizeof(Elf64_Sym);
    elf->symbol_names = elf->bytes + elf->sections[section->sh_link].sh_offset;
  }
  return true;
}

size_t twin_elf_size(const twin_elf *elf) {
  const Elf64_Ehdr *header = elf->header;
  size_t size = rr_max(header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr),
                       header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr));
  TWIN_EACH_SECTION(section, elf) {
    if (section->sh_type != SHT_NOBITS)
      size = rr_max(size, section->sh_offset + section->sh_size);
  }
  return size;
}

const char *twin_elf_section_name(const twin_elf *elf, const Elf64_Shdr *section) {
  return elf->bytes + elf->sections[elf->header->e_shstrndx].sh_offset + section->sh_name;
}

const Elf64_Shdr *twin_elf_find_section(const twin_elf *elf, const char *name) {
  TWIN_EACH_SECTION(section, elf) {
    if (strcmp(twin_elf_section_name(elf, section), name) == 0)
      return section;
  }
  return NULL;
}

const Elf64_Sym *twin_elf_find_symbol(const twin_elf *elf, const char *name) {
  TWIN_EACH_SYMBOL(symbol, elf) {
    if (symbol->st_shndx != SHN_UNDEF && symbol->st_shndx < SHN_LORESERVE &&
        strcmp(elf->symbol_names + symbol->st_name, name) == 0)
      return symbol;
  }
  return NULL;
}

const void *twin_elf_symbol_data(const twin_elf *elf, const Elf64_Sym *symbol) {
  if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= elf->header->e_shnum)
    return NULL;
  const Elf64_Shdr *section = &elf->sections[symbol->st_shndx];
  if (section->sh_type == SHT_NOBITS)
    return NULL;
  return elf->bytes + section->sh_offset + (symbol->st_value - section->sh_addr);
}
