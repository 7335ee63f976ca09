#include "partition/import/readers/abaqus/keywords.h"

typedef struct {
  const char *name;
  int shortest; /* the letters that tell it from all other keywords of Abaqus and CalculiX */
  Keyword keyword;
  const char *const *parameters; /* all that it may have; NULL if none of the unread ones bears on the mesh */
} KeywordForm;

#define PARAMETERS(...)                                                                                                \
  (const char *const[]) { __VA_ARGS__, NULL }

static const KeywordForm forms[] = {
    {"node", 4, KEYWORD_NODE, PARAMETERS("nset", "input", "system")},
    {"element", 4, KEYWORD_ELEMENT, PARAMETERS("type", "elset", "input")},
    {"nset", 2, KEYWORD_NSET, PARAMETERS("nset", "elset", "generate", "instance", "internal", "unsorted")},
    {"elset", 3, KEYWORD_ELSET, PARAMETERS("elset", "generate", "instance", "internal", "unsorted")},
    {"surface", 3, KEYWORD_SURFACE,
     PARAMETERS("name", "type", "combine", "crop", "internal", "property", "trim", "definition", "filletradius",
                "regiontype", "maxratio", "nooffset", "nothick", "scalethick")},
    {"system", 3, KEYWORD_SYSTEM, (const char *const[]){NULL}},
    {"include", 4, KEYWORD_INCLUDE, PARAMETERS("input")},
    {"part", 4, KEYWORD_PART, NULL},
    {"endpart", 5, KEYWORD_END_PART, NULL},
    {"assembly", 3, KEYWORD_ASSEMBLY, NULL},
    {"endassembly", 4, KEYWORD_END_ASSEMBLY, NULL},
    {"instance", 3, KEYWORD_INSTANCE, PARAMETERS("name", "part")},
    {"endinstance", 4, KEYWORD_END_INSTANCE, NULL},
    {"solidsection", 4, KEYWORD_CELL_SECTION, NULL},
    {"shellsection", 6, KEYWORD_CELL_SECTION, NULL},
    {"beamsection", 5, KEYWORD_OTHER_SECTION, NULL},
    {"shellgeneralsection", 6, KEYWORD_OTHER_SECTION, NULL},
    {"beamgeneralsection", 5, KEYWORD_OTHER_SECTION, NULL},
    {"membranesection", 3, KEYWORD_OTHER_SECTION, NULL},
    {"ngen", 2, KEYWORD_UNREADABLE, NULL},
    {"nfill", 2, KEYWORD_UNREADABLE, NULL},
    {"ncopy", 2, KEYWORD_UNREADABLE, NULL},
    {"nmap", 2, KEYWORD_UNREADABLE, NULL},
    {"elgen", 3, KEYWORD_UNREADABLE, NULL},
    {"elcopy", 3, KEYWORD_UNREADABLE, NULL},

    {0}};

/* CalculiX looks only at a keyword's beginning, so its files have *NODES and *ELEMENTS too. */
static bool is_plural_of(Text keyword, const char *name) {
  return !is_empty(keyword) && strchr("Ss", keyword.end[-1]) && is_word((Text){keyword.start, keyword.end - 1}, name);
}

/* The form whose name the keyword is, or begins. Otherwise the empty one at the end. */
static const KeywordForm *form_of(const Card *card) {
  const KeywordForm *form = forms;
  while (form->name && letters_of(card->keyword, form->name) < form->shortest &&
         !is_plural_of(card->keyword, form->name))
    form++;
  return form;
}

Keyword keyword_of(const Card *card) { return form_of(card)->keyword; }

static Text name_in(Text parameter) {
  const char *sign = memchr(parameter.start, '=', (size_t)(parameter.end - parameter.start));
  return (Text){parameter.start, sign ? sign : parameter.end};
}

static void require_known_parameters(MeshFile *file, const Card *card, const char *const *known) {
  for (Text rest = card->parameters, field; next_field(&rest, &field);) {
    const Text name = name_in(field);
    int matches = 0;
    for (const char *const *word = known; *word; word++) matches += letters_of(name, *word) > 0;
    if (matches != 1 && !is_empty(field))
      reject(file, field.start, "the parameter \"%.*s\" of *%.*s %s", SHOW_TEXT(name), SHOW_TEXT(card->keyword),
             matches ? "is too short to tell; write it in full" : "cannot be read, and may change the mesh");
  }
}

void require_understood(MeshFile *file, const Card *card) {
  const KeywordForm *form = form_of(card);
  if (form->keyword == KEYWORD_UNREADABLE)
    reject(file, card->keyword.start, "*%.*s cannot be read; export a mesh that lists every node and element in place",
           SHOW_TEXT(card->keyword));
  if (form->parameters) require_known_parameters(file, card, form->parameters);
  for (const KeywordForm *other = forms; !form->name && other->name; other++)
    if (letters_of(card->keyword, other->name) > 0 && !is_word(card->keyword, "end"))
      reject(file, card->keyword.start, "the keyword *%.*s is too short to tell; write it in full",
             SHOW_TEXT(card->keyword));
}

bool find_parameter(const Card *card, const char *name, Text *value) {
  for (Text rest = card->parameters, field; next_field(&rest, &field);) {
    const Text written = name_in(field);
    *value = unquoted((Text){written.end + (written.end < field.end), field.end});
    if (letters_of(written, name) > 0) return true;
  }
  *value = (Text){card->keyword.end, card->keyword.end};
  return false;
}

Text required_parameter(MeshFile *file, const Card *card, const char *name) {
  Text value;
  find_parameter(card, name, &value);
  if (is_empty(value)) reject(file, card->keyword.start, "*%.*s lacks its %s=", SHOW_TEXT(card->keyword), name);
  return value;
}
