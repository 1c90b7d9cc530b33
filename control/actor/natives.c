#include "actor/natives.h"

#include "actor/bridge/native.h"
#include "actor/engine/events.h"
#include "actor/engine/modules.h"
#include "actor/intl/natives.h"
#include "actor/sql/native.h"
#include "actor/storage/alarm.h"
#include "actor/storage/natives.h"
#include "actor/web/natives.h"

const struct native *const actor_natives[] = {
    &events_native, &modules_native, &rpc_native,     &values_native,
    &store_native,  &sql_native,     &bytes_native,   &openssl_native,
    &dates_native,  &locales_native, &numbers_native, &unicode_native,
    &zlib_native,   &alarm_native,   &pkey_native,    NULL,
};
