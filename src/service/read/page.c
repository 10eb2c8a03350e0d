#include "service/read/page.h"

#include "base/clock.h"
#include "feed/rank.h"

void page_clear(struct page *page)
{
    visible_posts_fini(&page->posts);
    cached_release(page->follows);
    cached_release(page->members);
    page->follows = NULL;
    page->members = NULL;
    own_state_fini(&page->own);
    page->cost = (struct page_cost){0};
    if (page->permit.limiter != NULL)
        permit_release(&page->permit, clock_steady_us());
}

void page_fini(struct page *page)
{
    page_clear(page);
    numbers_fini(&page->picked);
}

size_t page_depth(const struct page *page)
{
    return page->ranked && page->picked.count == 0 ? RANK_WINDOW : page->limit;
}

const struct error *page_admit_as_cold(struct service *service, struct page *page)
{
    static const struct error full = {STATUS_OVERLOADED,
                                      "too many pages are waiting for PostgreSQL"};
    return limiter_acquire(&service->cold_pages, &page->permit, clock_steady_us()) ? NULL : &full;
}
