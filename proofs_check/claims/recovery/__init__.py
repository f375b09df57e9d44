"""Claims about recovering attention from queries, after Kim, Kim and Guo."""
