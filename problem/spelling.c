#include "problem/spelling.h"
#include <ctype.h>

enum { MAX_WORD = 40 };

static int edit_distance(const char *a, const char *b) {
  const int length = (int)strlen(b);
  int row[MAX_WORD + 1];
  if (strlen(a) > MAX_WORD || length > MAX_WORD) return MAX_WORD;
  for (int j = 0; j <= length; j++) row[j] = j;
  for (; *a; a++) {
    int diagonal = row[0]++;
    for (int j = 1; j <= length; j++) {
      const int replace = diagonal + (tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]));
      diagonal = row[j];
      row[j] = PetscMin(replace, 1 + PetscMin(row[j], row[j - 1]));
    }
  }
  return row[length];
}

Label suggestion(const char *word, const char *const *names, int count) {
  Label label = {""};
  int best = strlen(word) > 8 ? 4 : 3;
  for (int i = 0; i < count; i++) {
    const int distance = edit_distance(word, names[i]);
    if (distance >= best) continue;
    best = distance;
    snprintf(label.text, sizeof label.text, " (did you mean \"%s\"?)", names[i]);
  }
  return label;
}

Label listing(const char *opening, const char *const *names, int count) {
  Label label = {""};
  for (int i = 0; i < count; i++) {
    const size_t length = strlen(label.text);
    snprintf(label.text + length, sizeof label.text - length, "%s%s", i ? ", " : opening, names[i]);
  }
  return label;
}
