"""Plain records in; the sentences and tables that describe them out."""
