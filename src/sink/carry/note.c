#include "sink/carry/note.h"

#include "base/json_text.h"
#include "sink/carry/plan.h"

struct definition_noter {
    ddl_target target;
    carry_run run;
    bool is_able;
};

static definition_noter *noter_new(const char *dialect)
{
    definition_noter *self = g_new0(definition_noter, 1);

    self->run.target = &self->target;
    self->is_able =
        target_exists(dialect) &&
        target_load(g_intern_string(dialect), NULL, &self->target, &(partread_error){0}) == PARTREAD_OK &&
        target_entry(&self->target, "carry", "default", NULL) != NULL;
    return self;
}

void noter_free(definition_noter *self)
{
    carry_run_clear(&self->run);
    target_clear(&self->target);
    g_free(self);
}

partread_status noter_note(definition_noter **shared, const target_spec *spec, const result_shape *shape,
                           json_t *table, partread_error *err)
{
    definition_noter *self = *shared = *shared != NULL ? *shared : noter_new(shape->dialect_name);
    const target_spec plain = {.is_listed = spec->is_listed, .is_whole_database = spec->is_whole_database};
    json_auto_t *answers = json_pack("{s{}}", "never");
    table_origin origin = {NULL, shape->dialect_name, member_text(table, "schema"), shape->dialect, answers,
                           true};
    result_shape noting = *shape;
    carry_plan *none = NULL;

    if (!self->is_able)
        return PARTREAD_OK;
    noting.origin = &origin;
    TRY(carry_plan_make(&self->run,
                        &(carry_request){&plain, &noting, &(table_home){0}, .routing = NOT_ROUTED}, NULL,
                        &none, err));
    if (self->run.settings == NULL)
        TRY(definition_ask(&self->target, shape, "settings", NULL, NULL, &self->run.settings, err));
    origin_note(&origin, "settings", self->run.settings, SETTING_COUNT);
    json_object_set(table, "answers", answers);
    return PARTREAD_OK;
}
