#include "trial.h"

#include <stdio.h>

static const struct {
    const char *name;
    bool (*run)(trial *t);
} checks[] = {
    {"describe", check_describe}, {"read", check_read},     {"batch", check_batch},
    {"stop", check_stop},         {"cancel", check_cancel}, {"literal", check_literal},
    {"relation", check_relation}, {"tables", check_tables}, {"pieces", check_pieces},
    {"loader", check_loader},     {"share", check_share},   {"share-alone", check_share_alone},
    {"position", check_position},
};

static bool lead(trial *t)
{
    REQUIRE(trial_connect(t, t->spec->source, &t->leader));
    SUCCEED(t, t->driver->lead(t->leader, &t->server, &t->err));
    EXPECT(t, t->server.dialect != NULL, "lead names no dialect");
    t->select = trial_print(t, "SELECT * FROM %s", t->spec->table);
    SUCCEED(t, t->driver->describe(t->leader, t->select, &t->columns, &t->width, &t->err));
    return true;
}

static bool run_check(const conformance_spec *spec, size_t n)
{
    g_autoptr(GString) detail = g_string_new(NULL);
    g_autoptr(GPtrArray) connections = g_ptr_array_new();
    g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);
    trial t = {
        .spec = spec, .driver = spec->driver, .detail = detail, .connections = connections, .memory = memory};
    const bool has_passed = lead(&t) && checks[n].run(&t);

    for (guint i = connections->len; i-- > 0;)
        spec->driver->close(connections->pdata[i]);
    printf("%-12s %s%s%s\n", checks[n].name,
           !has_passed    ? "FAILED"
           : t.is_skipped ? "skipped"
                          : "ok",
           detail->len > 0 ? ": " : "", detail->str);
    return fflush(stdout) == 0 && has_passed;
}

bool conformance_run(const conformance_spec *spec)
{
    size_t tried = 0, passed = 0;

    for (size_t n = 0; n < G_N_ELEMENTS(checks); n++) {
        if (spec->only != NULL && strcmp(spec->only, checks[n].name) != 0)
            continue;
        tried++;
        passed += run_check(spec, n);
    }
    if (tried == 0)
        printf("%-12s FAILED: there is no such check\n", spec->only);
    return tried > 0 && passed == tried;
}
