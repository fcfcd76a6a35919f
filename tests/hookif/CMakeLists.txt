tactus_add_test(hookif THREADED
  SOURCES j9_subscriber.c subscription_test.cpp system.cpp table_test.cpp threads_test.cpp
  LINKS tactus)

# system.cpp stands between the dispatcher and these.
foreach(symbol syscall malloc pthread_mutex_lock pthread_setspecific
    _ZnwmRKSt9nothrow_t _ZnamRKSt9nothrow_t _ZNSt6chrono3_V212steady_clock3nowEv)
  target_link_options(test_hookif PRIVATE LINKER:--wrap=${symbol})
endforeach()

foreach(state absent revoked)
  add_test(NAME hookif_membarrier_${state} COMMAND test_hookif --report_level=short)
  set_tests_properties(hookif_membarrier_${state} PROPERTIES
    ENVIRONMENT TEST_MEMBARRIER=${state} LABELS threaded TIMEOUT 600)
endforeach()
