// catalog ROUNDS: writes XML, parses it with libxml2, counts and sorts its words, and compresses it with
// zlib.
#include <libxml/parser.h>
#include <string.h>
#include <zlib.h>

#include "change.h"

#ifdef RENAMED
#define count_words tally_terms
#endif

enum { kMeanRecords = 160, kTextBytes = 1 << 15, kBuckets = 1 << 11 };

static FRAME size_t write_records(char* text, uint64_t seed) {
  static const char* const kWords[] = {"oak",   "maple", "birch", "walnut", "chair",  "table",
                                       "shelf", "stool", "tall",  "low",    "narrow", "round",
                                       "oiled", "plain", "red",   "grey"};
  size_t size = (size_t)snprintf(text, kTextBytes, "<catalog>");
  for (int record = varied(kMeanRecords, &seed); record > 0; --record) {
    const uint32_t bits = next_random(&seed);
    size += (size_t)snprintf(text + size, kTextBytes - size,
                             "<item id='%u'><name>%s %s %s %s</name><price>%u.%02u</price></item>\n", bits,
                             kWords[bits & 15], kWords[bits >> 4 & 15], kWords[bits >> 8 & 15],
                             kWords[bits >> 12 & 15], bits % 900, bits % 100);
  }
  return size + (size_t)snprintf(text + size, kTextBytes - size, "</catalog>");
}

static FRAME uint64_t parse_records(const char* text, size_t size) {
  xmlDoc* document = xmlReadMemory(text, (int)size, NULL, NULL, 0);
  const uint64_t items = xmlChildElementCount(xmlDocGetRootElement(document));
  xmlFreeDoc(document);
  return items;
}

HOT void count_words(const char* text, size_t size, uint32_t* counts, long more_passes) {
  for (long pass = 0; pass < 4 + more_passes; ++pass) {
    if (pass == 4) time_added_work(-1);
    uint32_t hash = 0;
    for (size_t at = 0; at < size; ++at) {
      hash = (hash ^ (uint8_t)text[at]) * 16777619U;
      if (text[at] >= 'a') continue;
      ++counts[hash % kBuckets];
      hash = (uint32_t)pass;
    }
  }
  if (more_passes > 0) time_added_work(1);
}

static int by_count(const void* one, const void* other) {
  return (int)*(const uint32_t*)other - (int)*(const uint32_t*)one;
}

static FRAME uint64_t pack(const char* text, size_t size, int level) {
  unsigned char packed[kTextBytes];
  uLongf packed_size = sizeof packed;
  compress2(packed, &packed_size, (const Bytef*)text, size, level);
  return packed_size;
}

static FRAME uint64_t audit(const char* text, size_t size) {
  time_added_work(-1);
  const uint64_t sum = adler32(crc32(0, (const Bytef*)text, (uInt)size), (const Bytef*)text, (uInt)size);
  time_added_work(1);
  return sum;
}

static FRAME uint64_t do_round(long round) {
  char text[kTextBytes];
  uint32_t counts[kBuckets] = {0};
  const size_t size = write_records(text, (uint64_t)round);
  uint64_t sum = parse_records(text, size);
  for (long more = times_in(round, NEW_FUNCTION); more > 0; --more) sum += audit(text, size);
  count_words(text, size, counts, times_in(round, HOT_FUNCTION));
  qsort(counts, kBuckets, sizeof *counts, by_count);
#ifdef FASTER
  return sum + counts[0] + pack(text, size, 1);
#else
  return sum + counts[0] + pack(text, size, 6);
#endif
}

int main(int count, char** arguments) {
  xmlInitParser();
  return run_rounds(count, arguments);
}
