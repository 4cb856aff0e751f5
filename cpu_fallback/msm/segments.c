/* Segments are cut into pieces of bounded length, and the pieces are ranked, longest first. A bank takes
 * consecutive pieces, and in round k adds the k-th point of each one that still has points. Those form a
 * prefix, so the sums never move and never conflict: only the addends are gathered. The sums of a cut
 * segment's pieces are a shorter segment, for the next level. */
#include "cpu_fallback/msm/segments.h"

#include <string.h>

#define LONGEST_PIECE 255
#define PIECES_WANTED 1024 /* to share each inversion */

struct zk_piece {
    uint32_t first, length;
    void *to;
};

static uint32_t piece_limit(size_t refs)
{
    return (uint32_t)zk_clamp(refs / PIECES_WANTED, 2, LONGEST_PIECE);
}

/* A segment longer than the limit makes fewer than 2 * length / limit pieces. */
static size_t most_partial_sums(size_t refs)
{
    return zk_min(refs, zk_max((size_t)3 * PIECES_WANTED, 2 * refs / LONGEST_PIECE));
}

zk_summer zk_summer_take(zk_arena *arena, const zk_group_kernels *kernels, size_t point_bytes,
                         size_t segments, size_t refs)
{
    size_t partial_sums = most_partial_sums(refs);
    zk_summer summer = {.kernels = kernels, .point_bytes = point_bytes};
    summer.bank = zk_arena_take(arena, 1, kernels->bank_bytes);
    summer.pieces = zk_arena_take(arena, segments + partial_sums, sizeof(zk_piece));
    summer.fetched = zk_arena_take(arena, kernels->capacity * ZK_REFS_AHEAD, sizeof(zk_point_ref));
    summer.to = zk_arena_take(arena, kernels->capacity, sizeof(void *));
    summer.in_order = zk_arena_take(arena, partial_sums + ZK_REFS_AHEAD, sizeof(zk_point_ref));
    for (size_t i = 0; i < 2; i++) {
        summer.addends[i] = zk_arena_take(arena, kernels->capacity, sizeof(zk_addend));
        summer.partial[i].points = zk_arena_take(arena, partial_sums, point_bytes);
        summer.partial[i].bounds = zk_arena_take(arena, partial_sums / 2 + 1, sizeof(uint32_t));
        summer.partial[i].to = zk_arena_take(arena, partial_sums / 2, sizeof(void *));
    }
    return summer;
}

/* Where a level's sums go: to[s] if there is such a list, else consecutive points. */
typedef struct {
    char *sums;
    void *const *to;
} destination;

/* Makes the ranked pieces, and describes in `next` the segments that were cut. Empty segments are
 * finished here. Gives the number of pieces. */
static size_t rank_pieces(const zk_summer *summer, zk_segments segments, destination where,
                          const struct zk_partial_sums *partial, zk_segments *next)
{
    const uint32_t limit = piece_limit(segments.bounds[segments.count]);
    uint32_t place[LONGEST_PIECE + 1] = {0};
    for (size_t s = 0; s < segments.count; s++) {
        uint32_t length = segments.bounds[s + 1] - segments.bounds[s];
        for (; length > limit; length -= limit) place[limit]++;
        place[length]++;
    }
    uint32_t pieces = 0;
    for (uint32_t length = limit; length > 0; length--) {
        uint32_t with_length = place[length];
        place[length] = pieces;
        pieces += with_length;
    }

    uint32_t partial_sums = 0;
    *next = (zk_segments){partial->points, summer->in_order, partial->bounds, 0};
    partial->bounds[0] = 0;
    for (size_t s = 0; s < segments.count; s++) {
        uint32_t first = segments.bounds[s], end = segments.bounds[s + 1];
        void *to = where.to ? where.to[s] : where.sums + s * summer->point_bytes;
        if (first == end) {
            memset(to, 0, summer->point_bytes);
        } else if (end - first <= limit) {
            summer->pieces[place[end - first]++] = (zk_piece){first, end - first, to};
        } else {
            for (; first < end; first += limit, partial_sums++) {
                uint32_t length = (uint32_t)zk_min(limit, end - first);
                char *sum = partial->points + partial_sums * summer->point_bytes;
                summer->pieces[place[length]++] = (zk_piece){first, length, sum};
                summer->in_order[partial_sums] = 2 * partial_sums;
            }
            partial->to[next->count++] = to;
            partial->bounds[next->count] = partial_sums;
        }
    }
    return pieces;
}

/* Pieces lie far apart, so their refs are fetched for several rounds at once. Reading on past a piece's end
 * is harmless, and saves a branch. */
static void fetch_refs(const zk_summer *summer, const zk_point_ref *refs, const zk_piece *pieces,
                       size_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy(summer->fetched + i * ZK_REFS_AHEAD, refs + pieces[i].first, ZK_REFS_AHEAD * sizeof *refs);
}

/* The addends of one round, for those of the first `count` pieces that are long enough. */
static zk_addends round_of(const zk_summer *summer, const zk_segments *segments, const zk_piece *pieces,
                           size_t count, uint32_t round)
{
    while (count > 0 && pieces[count - 1].length <= round) count--;
    if (round % ZK_REFS_AHEAD == 0) fetch_refs(summer, segments->refs + round, pieces, count);
    const zk_point_ref *refs = summer->fetched + round % ZK_REFS_AHEAD;
    const char *points = segments->points;
    const size_t point_bytes = summer->point_bytes;
    zk_addend *addends = summer->addends[round % 2];
    for (size_t i = 0; i < count; i++) {
        zk_point_ref ref = refs[i * ZK_REFS_AHEAD];
        addends[i] = points + (ref / 2) * point_bytes + ref % 2;
    }
    return (zk_addends){addends, count};
}

static void sum_pieces(const zk_summer *summer, const zk_segments *segments, const zk_piece *pieces,
                       size_t count)
{
    for (size_t i = 0; i < count; i++) summer->to[i] = pieces[i].to;
    summer->kernels->clear(summer->bank, count);
    zk_addends now = round_of(summer, segments, pieces, count, 0);
    for (uint32_t round = 1; now.count > 0; round++) {
        zk_addends next = round_of(summer, segments, pieces, now.count, round);
        summer->kernels->add(summer->bank, now, next);
        now = next;
    }
    summer->kernels->store(summer->to, summer->bank, count);
}

void zk_sum_segments(const zk_summer *summer, void *sums, zk_segments segments)
{
    destination where = {sums, NULL};
    for (size_t level = 0; segments.count > 0; level++) {
        const struct zk_partial_sums *partial = &summer->partial[level % 2];
        zk_segments next;
        size_t pieces = rank_pieces(summer, segments, where, partial, &next);
        size_t banks = zk_div_ceil(pieces, summer->kernels->capacity);
        for (size_t done = 0; banks > 0; banks--) {
            size_t share = zk_div_ceil(pieces - done, banks);
            sum_pieces(summer, &segments, summer->pieces + done, share);
            done += share;
        }
        segments = next;
        where.to = partial->to;
    }
}
