"""What a page's styles hide, and what a click or a scroll would show again."""
