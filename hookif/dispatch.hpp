#pragma once

#include <tactus/hook.h>

namespace tactus::hookif {

// The table's J9HookDispatch.
void dispatch(J9HookInterface **hook, UDATA tagged_event, void *data);

} // namespace tactus::hookif
