"""The one reader of tables, which every tabular format shares."""
