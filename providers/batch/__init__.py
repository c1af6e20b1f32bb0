"""Reading many URLs: politely, on every core, and in flat memory.

The root holds what every batch uses: jobs, the scheduler, the two drivers, and the files of JSON lines. `lists/` reads
a list of URLs, `crawl/` finds its URLs in the pages that it reads, and `mirror/` keeps a crawl's pages in a folder.
"""
