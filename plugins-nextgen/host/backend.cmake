list(APPEND libraries rr::ffi)
