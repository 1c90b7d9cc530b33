#include "actor/sql/database.h"

#include <malloc.h>
#include <stdlib.h>

#include "actor/engine/events.h"
#include "actor/process/host.h"
#include "actor/sql/clean.h"
#include "actor/sql/files.h"
#include "actor/sql/functions.h"
#include "actor/sql/older.h"
#include "actor/sql/pages.h"
#include "actor/sql/policy.h"
#include "actor/storage/store.h"

enum {
    /* Free pages are given back once there are this many, or at once near the quota. */
    FREE_PAGES_KEPT = 64,
    /* Giving a page back can move another, so the rest wait for further commits. */
    MOVES_PER_COMMIT = 512,
    /* The header, the map that lets pages move, and one table. */
    FIRST_PAGES = 3,
};

enum own { BEGIN, COMMIT, SAVE, RELEASE, UNDO, PAGE_COUNT, FREE_COUNT, VACUUM_STEP, OWN_COUNT };

static const char *const own_texts[OWN_COUNT] = {
    [BEGIN] = "BEGIN",
    [COMMIT] = "COMMIT",
    [SAVE] = "SAVEPOINT s", /* a name refers to the latest savepoint that has it */
    [RELEASE] = "RELEASE s",
    [UNDO] = "ROLLBACK TO s",
    [PAGE_COUNT] = "PRAGMA page_count",
    [FREE_COUNT] = "PRAGMA freelist_count",
    [VACUUM_STEP] = "PRAGMA incremental_vacuum(64)",
};

void (*database_closing)(void);

static sqlite3 *db;
static sqlite3_stmt *own_statements[OWN_COUNT];
static bool in_transaction;
static bool has_written;    /* by a statement of this transaction that has ended */
static unsigned savepoints; /* for that many of the store's transactions, outermost first */

/* Near the quota, a statement has a savepoint of its own, to be undone if it goes over. */
static bool guarded;
static int64_t pages_before;

static _Noreturn void fail(void)
{
    bool constraint = sqlite3_errcode(db) == SQLITE_CONSTRAINT;
    host_fatal("The gadget was reset and rolled back to its last commit, because %s: %s",
               constraint ? "it left the database in a state where constraints were violated"
                          : "its database failed",
               policy_describe_error(db));
}

/* Returns the first column of the last row, if any. */
static int64_t run(enum own which)
{
    sqlite3_stmt **statement = &own_statements[which];
    policy_trusted = true;
    if (!*statement && sqlite3_prepare_v2(db, own_texts[which], -1, statement, NULL) != SQLITE_OK)
        fail();
    int64_t result = 0;
    int status;
    while ((status = sqlite3_step(*statement)) == SQLITE_ROW)
        result = sqlite3_column_count(*statement) ? sqlite3_column_int64(*statement, 0) : 0;
    if (status != SQLITE_DONE)
        fail();
    sqlite3_reset(*statement);
    policy_trusted = false;
    return result;
}

static void run_text(const char *text)
{
    policy_trusted = true;
    if (sqlite3_exec(db, text, NULL, NULL, NULL) != SQLITE_OK)
        fail();
    policy_trusted = false;
}

static void end_savepoint(bool keep)
{
    if (!keep)
        run(UNDO);
    run(RELEASE);
}

static struct event giving_back;
static bool is_giving_back;

/* The next commit does the work. */
static void give_back_more(struct event *event)
{
    is_giving_back = false;
    if (!db || in_transaction || store_depth())
        return;
    run(BEGIN);
    in_transaction = true;
}

static void give_back_pages(void)
{
    int64_t before = run(FREE_COUNT);
    if (before < (store_near_quota() ? 1 : FREE_PAGES_KEPT))
        return;
    for (unsigned moves = 0; moves < MOVES_PER_COMMIT && run(FREE_COUNT); moves += 64)
        run(VACUUM_STEP);
    int64_t left = run(FREE_COUNT);
    if (is_giving_back || !left || left == before)
        return;
    is_giving_back = true;
    giving_back = (struct event){ .run = give_back_more };
    event_post(&giving_back);
}

static void follow_flush(void)
{
    if (!in_transaction)
        return;
    give_back_pages();
    run(COMMIT);
    files_tidy();
    in_transaction = has_written = false;
}

static void follow_end(unsigned depth, bool keep)
{
    if (savepoints < depth)
        return;
    end_savepoint(keep);
    savepoints--;
}

static int64_t follow_growth(void)
{
    return pages_growth(in_transaction ? (uint32_t)run(PAGE_COUNT) : pages_stored());
}

static void follow_clear(void)
{
    database_closing();
    for (size_t i = 0; i < OWN_COUNT; i++) {
        sqlite3_finalize(own_statements[i]);
        own_statements[i] = NULL;
    }
    if (sqlite3_close(db) != SQLITE_OK)
        fail();
    db = NULL;
    in_transaction = has_written = false;
    store_follow(NULL);
}

/* As everywhere in an actor, running out of memory ends it, with the limit's message. */
static void *memory_new(int size)
{
    return xmalloc((size_t)size);
}

static void *memory_resize(void *old, int size)
{
    return xrealloc(old, (size_t)size);
}

static int memory_size(void *memory)
{
    return (int)malloc_usable_size(memory);
}

static const char *set_up_library(void)
{
    sqlite3_mem_methods memory;
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &memory);
    memory.xMalloc = memory_new;
    memory.xRealloc = memory_resize;
    memory.xSize = memory_size;
    memory.xFree = free;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &memory);
    sqlite3_config(SQLITE_CONFIG_SINGLETHREAD);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    return files_register();
}

sqlite3 *database_get(void)
{
    static const struct store_follower follower = { follow_flush, pages_stage,   pages_committed,
                                                    follow_end,   follow_growth, follow_clear };
    static const char *vfs;
    if (db)
        return db;
    if (!vfs)
        vfs = set_up_library();
    if (sqlite3_open_v2("gadget", &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, vfs))
        fail();
    /*
     * With the exclusive lock, a commit need not touch page 1 to tell other connections. Secure
     * deletion, which distributions turn on, would write every page that is freed.
     */
    run_text("PRAGMA page_size = 4096; PRAGMA locking_mode = EXCLUSIVE;"
             "PRAGMA journal_mode = TRUNCATE; PRAGMA temp_store = FILE; PRAGMA synchronous = OFF;"
             "PRAGMA secure_delete = OFF; PRAGMA foreign_keys = ON; PRAGMA cache_size = -2048");
    functions_add_missing(db);
    older_guard(db);
    policy_apply(db);
    store_follow(&follower);
    return db;
}

void database_enter(void)
{
    static uint64_t last_turn;
    if (last_turn != events_turn() && !savepoints)
        follow_flush();
    last_turn = events_turn();
    files_let_time_pass();
}

const char *database_begin_write(void)
{
    if (!pages_stored() && !in_transaction) {
        const char *refusal = store_check_quota(pages_growth(FIRST_PAGES));
        if (refusal)
            return refusal;
        run_text("PRAGMA auto_vacuum = INCREMENTAL"); /* only an empty database can choose it */
    }
    if (!in_transaction)
        run(BEGIN);
    in_transaction = true;
    for (; savepoints < store_depth(); savepoints++)
        run(SAVE);
    guarded = store_near_quota();
    if (guarded) {
        run(SAVE);
        pages_before = run(PAGE_COUNT);
    }
    return NULL;
}

const char *database_end_write(const char *failure)
{
    if (sqlite3_get_autocommit(db)) {
        if (has_written)
            host_fatal("The gadget was reset and rolled back to its last commit, because a "
                       "statement rolled back the SQL before it: %s",
                       failure ? failure : "");
        in_transaction = false;
        savepoints = 0;
        files_tidy();
        return NULL;
    }
    has_written = true;
    if (!guarded)
        return NULL;
    run(SAVE); /* makes FTS5 write out what it holds back, so that it is counted */
    run(RELEASE);
    const char *refusal = run(PAGE_COUNT) > pages_before ? store_check_quota(0) : NULL;
    end_savepoint(!refusal);
    return refusal;
}

int64_t database_size(void)
{
    database_get();
    int64_t pages = run(PAGE_COUNT) - run(FREE_COUNT);
    return (pages ? pages : 1) * SQL_PAGE_SIZE; /* the first page is only written when needed */
}

void database_shrink(void)
{
    clean_shrink();
}
