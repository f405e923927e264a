"""Minor changes: edits to a page's asides, which are its text outside the content (menus, banners, footers)."""
