"""What people have answered, in the app's ledger or in their own files, and which of their answers count."""
