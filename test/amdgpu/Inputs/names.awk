# Lists what hsa_types.h declares, for declarations.c.
/^RR_HANDLE\(/ { gsub(/RR_HANDLE\(|\);/, ""); print "FIELD(" $0 ", handle) TYPE(" $0 ")" }
/^typedef struct \{/ { in_struct = 1; count = 0; next }
in_struct && /^\}/ {
  in_struct = 0
  for (i = 0; i < count; i++) print "FIELD(" substr($2, 1, length($2) - 1) ", " fields[i] ")"
}
in_struct { gsub(/\*|\[.*\]|;/, ""); fields[count++] = $NF }
/^(typedef|\}).* hsa_[a-z0-9_]*_t;/ { print "TYPE(" substr($NF, 1, length($NF) - 1) ")" }
{ for (i = 2; i <= NF; i++) if ($i == "=") print "CONSTANT(" $(i - 1) ")" }
