"""Self-contained HTML reports: the page, its charts and maps, and their templates."""
