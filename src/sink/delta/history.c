/* history.c - what other tools have done to a table since partread's last txn action. A restore leaves that
 * action in force, and only its commit's remark tells what it was. */
#include "base/store/disk.h"
#include "sink/delta/table.h"

#include <errno.h>

typedef struct {
    int64_t transaction; /* partread's, or 0 */
    int64_t before;      /* the version whose rows it starts from, or -1 if that is not known */
    bool restores, removes;
} commit_facts;

static void note_action(commit_facts *facts, const char *text)
{
    json_auto_t *line = json_loads(text, JSON_ALLOW_NUL, NULL);
    const json_t *remark = json_object_get(line, "commitInfo"), *txn = json_object_get(line, "txn");
    const json_t *version = json_object_get(json_object_get(remark, "operationParameters"), "version");

    facts->removes |= json_is_object(json_object_get(line, "remove"));
    if (g_strcmp0(member_text(txn, "appId"), DELTA_APPLICATION) == 0)
        facts->transaction = json_integer_value(json_object_get(txn, "version"));
    if (g_strcmp0(member_text(remark, "operation"), "RESTORE") != 0)
        return;
    gint64 target = json_is_integer(version) ? json_integer_value(version) : -1;
    if (json_is_string(version))
        g_ascii_string_to_signed(json_string_value(version), 10, 0, facts->before, &target, NULL);
    facts->restores = true;
    facts->before = target <= facts->before ? target : -1;
}

partread_status delta_was_set_back(const delta_log *log, const store *table, bool *out, partread_error *err)
{
    commit_facts facts = {.before = log->commits - 1};

    while (facts.transaction == 0 && facts.before >= 0) {
        g_autofree char *path = delta_commit_path(facts.before--), *text = NULL;
        const bool had_removed = facts.removes;
        const int code = store_load(table, path, &text, &(size_t){0});
        if (code == ENOENT)
            break;
        TRY(disk_error(err, code, "read", path));
        for (char *rest = text; rest != NULL;)
            note_action(&facts, strsep(&rest, "\n"));
        facts.removes = facts.transaction != 0 ? had_removed : facts.removes;
    }
    *out = (facts.restores && facts.transaction != log->transaction) ||
           (facts.removes && json_object_size(log->files) == 0);
    return PARTREAD_OK;
}
