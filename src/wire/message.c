#include "wire/message.h"

#include "base/cluster.h"
#include "wire/codec.h"

#include <assert.h>
#include <string.h>

enum { MAX_ANSWERS = YK_WIRE_MAX_ITEMS, MAX_DECODED_BYTES = 256 << 20 };

static void code_any(struct yk_codec *codec, uint64_t *value)
{
    yk_codec_number(codec, value, UINT64_MAX);
}

static uint32_t code_choice(struct yk_codec *codec, uint32_t value, uint32_t last)
{
    yk_codec_small(codec, &value, last);
    return value;
}

static void code_numbers(struct yk_codec *codec, uint64_t **numbers, uint32_t *count, uint32_t most)
{
    *numbers = yk_codec_array(codec, *numbers, count, most, sizeof **numbers);
    for (uint32_t i = 0; i < *count; i++)
        code_any(codec, &(*numbers)[i]);
}

static void code_region(struct yk_codec *codec, struct yk_region *region)
{
    code_any(codec, &region->offset);
    code_any(codec, &region->width);
    code_any(codec, &region->rows);
    code_any(codec, &region->slices);
    if (region->rows > 1)
        code_any(codec, &region->row_pitch);
    if (region->slices > 1)
        code_any(codec, &region->slice_pitch);
}

static void code_launch(struct yk_codec *codec, struct yk_launch *launch)
{
    code_any(codec, &launch->build);
    yk_codec_small(codec, &launch->kernel, YK_WIRE_MAX_ITEMS);
    yk_codec_small(codec, &launch->dimensions, 3);
    for (uint32_t i = 0; i < launch->dimensions; i++) {
        code_any(codec, &launch->offset[i]);
        code_any(codec, &launch->global[i]);
        code_any(codec, &launch->local[i]);
    }
    launch->arguments = yk_codec_array(codec, launch->arguments, &launch->argument_count,
                                       YK_MAX_ARGUMENTS, sizeof *launch->arguments);
    for (uint32_t i = 0; i < launch->argument_count; i++) {
        struct yk_argument *argument = &launch->arguments[i];
        argument->kind = code_choice(codec, argument->kind, YK_ARGUMENT_KIND_COUNT - 1);
        code_any(codec, &argument->number);
    }
    yk_codec_span(codec, &launch->values, YK_MAX_VALUE_BYTES);
}

static void code_images(struct yk_codec *codec, struct yk_instruction *it)
{
    it->images =
        yk_codec_array(codec, it->images, &it->image_count, YK_MAX_ARGUMENTS, sizeof *it->images);
    for (uint32_t i = 0; i < it->image_count; i++) {
        struct yk_image *image = &it->images[i];
        yk_codec_small(codec, &image->use, YK_WIRE_MAX_ITEMS);
        yk_codec_small(codec, &image->shape.type, UINT32_MAX);
        yk_codec_small(codec, &image->shape.channel_order, UINT32_MAX);
        yk_codec_small(codec, &image->shape.channel_type, UINT32_MAX);
        yk_codec_small(codec, &image->shape.kernel_access, UINT32_MAX);
        code_any(codec, &image->shape.buffer_row_pitch);
        for (size_t axis = 0; axis < 3; axis++) {
            code_any(codec, &image->shape.size[axis]);
            code_any(codec, &image->origin[axis]);
            code_any(codec, &image->extent[axis]);
        }
    }
}

static void code_instruction(struct yk_codec *codec, struct yk_message *message)
{
    struct yk_instruction *it = &message->instruction;
    yk_codec_number(codec, &it->number, UINT64_MAX >> 1);
    code_any(codec, &it->record);
    it->operation = code_choice(codec, it->operation, YK_OP_COUNT - 1);
    yk_codec_small(codec, &it->flags, YK_REPORTS | YK_OBSERVED | YK_TIMED | YK_TRACED);
    yk_codec_small(codec, &it->device, YK_MAX_DEVICES - 1);
    yk_codec_small(codec, &it->lane, YK_LANES_PER_DEVICE);
    code_numbers(codec, &it->dependencies, &it->dependency_count, YK_MAX_DEPENDENCIES);
    it->uses = yk_codec_array(codec, it->uses, &it->use_count, YK_WIRE_MAX_ITEMS, sizeof *it->uses);
    for (uint32_t i = 0; i < it->use_count; i++) {
        yk_codec_number(codec, &it->uses[i].buffer, UINT64_MAX / YK_MAX_DEVICES);
        it->uses[i].access = code_choice(codec, it->uses[i].access, YK_ACCESS_VIEW);
        code_region(codec, &it->uses[i].region);
    }
    if (it->operation == YK_OP_SEND || it->operation == YK_OP_RECEIVE) {
        yk_codec_small(codec, &it->peer, YK_MAX_NODES);
        code_any(codec, &it->tag);
    } else if (it->operation == YK_OP_FILL) {
        yk_codec_span(codec, &it->pattern, YK_MAX_PATTERN_BYTES);
    } else if (it->operation == YK_OP_LAUNCH) {
        code_launch(codec, &it->launch);
        code_images(codec, it);
    } else if (it->operation == YK_OP_PAINT) {
        yk_codec_span(codec, &it->pattern, YK_COLOUR_BYTES);
        code_images(codec, it);
    } else if (it->operation == YK_OP_COMBINE) {
        struct yk_reduction *reduction = &it->reduction;
        reduction->type = code_choice(codec, reduction->type, YK_NUMBER_TYPE_COUNT - 1);
        reduction->operation = code_choice(codec, reduction->operation, YK_OPERATOR_COUNT - 1);
    }
}

static void code_answers(struct yk_codec *codec, struct yk_answers *answers)
{
    answers->items =
        yk_codec_array(codec, answers->items, &answers->count, MAX_ANSWERS, sizeof *answers->items);
    for (uint32_t i = 0; i < answers->count; i++) {
        yk_codec_small(codec, &answers->items[i].query, UINT32_MAX);
        yk_codec_span(codec, &answers->items[i].value, YK_WIRE_MAX_TEXT_BYTES);
    }
}

static void code_hello(struct yk_codec *codec, struct yk_message *message)
{
    struct yk_hello *hello = &message->hello;
    yk_codec_small(codec, &hello->devices, YK_DEVICES_NULL);
    hello->addresses = yk_codec_array(codec, hello->addresses, &hello->node_count, YK_MAX_NODES,
                                      sizeof *hello->addresses);
    for (uint32_t i = 0; i < hello->node_count; i++)
        yk_codec_span(codec, &hello->addresses[i], YK_WIRE_MAX_NAME_BYTES);
    hello->only_watches = code_choice(codec, hello->only_watches, true);
    yk_codec_small(codec, &hello->timeout_ms, INT32_MAX);
    code_any(codec, &hello->memory_limit);
    yk_codec_small(codec, &hello->cpu_nodes, YK_MAX_NODES);
    yk_codec_small(codec, &hello->cpu_nodes_before, YK_MAX_NODES);
}

static void code_devices(struct yk_codec *codec, struct yk_answers **devices, uint32_t *count)
{
    *devices = yk_codec_array(codec, *devices, count, YK_MAX_DEVICES, sizeof **devices);
    for (uint32_t i = 0; i < *count; i++)
        code_answers(codec, &(*devices)[i]);
}

static void code_welcome(struct yk_codec *codec, struct yk_message *message)
{
    struct yk_welcome *welcome = &message->welcome;
    yk_codec_span(codec, &welcome->problem, YK_WIRE_MAX_NAME_BYTES);
    yk_codec_span(codec, &welcome->identity, YK_WIRE_MAX_NAME_BYTES);
    code_devices(codec, &welcome->devices, &welcome->device_count);
    code_any(codec, &welcome->memory_limit);
}

static void code_question(struct yk_codec *codec, struct yk_message *message)
{
    struct yk_question *question = &message->question;
    code_any(codec, &question->id);
    question->kind = code_choice(codec, question->kind, YK_QUESTION_KIND_COUNT - 1);
    yk_codec_small(codec, &question->device, YK_MAX_DEVICES - 1);
    code_any(codec, &question->build);
    code_numbers(codec, &question->numbers, &question->count, YK_MAX_QUESTION_NUMBERS);
}

static void code_response(struct yk_codec *codec, struct yk_message *message)
{
    struct yk_response *response = &message->response;
    code_any(codec, &response->id);
    yk_codec_status(codec, &response->status);
    yk_codec_span(codec, &response->bytes, YK_WIRE_MAX_TEXT_BYTES);
    yk_codec_small(codec, &response->first_device, YK_MAX_DEVICES - 1);
    code_devices(codec, &response->devices, &response->device_count);
}

static void code_named_texts(struct yk_codec *codec, struct yk_named_text **texts, uint32_t *count)
{
    *texts = yk_codec_array(codec, *texts, count, YK_WIRE_MAX_ITEMS, sizeof **texts);
    for (uint32_t i = 0; i < *count; i++) {
        yk_codec_span(codec, &(*texts)[i].name, YK_WIRE_MAX_NAME_BYTES);
        yk_codec_span(codec, &(*texts)[i].text, YK_WIRE_MAX_TEXT_BYTES);
    }
}

static void code_build(struct yk_codec *codec, struct yk_message *message)
{
    struct yk_build_request *build = &message->build;
    code_any(codec, &build->build);
    yk_codec_small(codec, &build->device, YK_MAX_DEVICES - 1);
    build->step = code_choice(codec, build->step, YK_BUILD_STEP_COUNT - 1);
    build->is_il = code_choice(codec, build->is_il, true);
    code_answers(codec, &build->constants);
    yk_codec_span(codec, &build->text, YK_WIRE_MAX_TEXT_BYTES);
    yk_codec_span(codec, &build->options, YK_WIRE_MAX_OPTIONS_BYTES);
    yk_codec_span(codec, &build->folder, YK_WIRE_MAX_NAME_BYTES);
    code_named_texts(codec, &build->files, &build->file_count);
    code_named_texts(codec, &build->headers, &build->header_count);
    code_numbers(codec, &build->inputs, &build->input_count, YK_WIRE_MAX_ITEMS);
}

static void code_kernel(struct yk_codec *codec, struct yk_kernel_description *kernel)
{
    code_answers(codec, &kernel->answers);
    kernel->parameters = yk_codec_array(codec, kernel->parameters, &kernel->parameter_count,
                                        YK_MAX_ARGUMENTS, sizeof *kernel->parameters);
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        struct yk_parameter *parameter = &kernel->parameters[i];
        parameter->kind = code_choice(codec, parameter->kind, YK_PARAMETER_OPAQUE);
        yk_codec_small(codec, &parameter->size, YK_MAX_VALUE_BYTES);
        yk_codec_small(codec, &parameter->other_size, YK_MAX_VALUE_BYTES);
        parameter->may_be_handle = code_choice(codec, parameter->may_be_handle, true);
        code_answers(codec, &parameter->answers);
    }
}

static void code_built(struct yk_codec *codec, struct yk_message *message)
{
    struct yk_build_result *built = &message->built;
    code_any(codec, &built->build);
    yk_codec_status(codec, &built->status);
    code_answers(codec, &built->answers);
    built->kernels = yk_codec_array(codec, built->kernels, &built->kernel_count, YK_WIRE_MAX_ITEMS,
                                    sizeof *built->kernels);
    for (uint32_t i = 0; i < built->kernel_count; i++)
        code_kernel(codec, &built->kernels[i]);
    yk_codec_span(codec, &built->binary, YK_WIRE_MAX_TEXT_BYTES);
}

static void code_report(struct yk_codec *codec, struct yk_message *message)
{
    code_any(codec, &message->report.record);
    yk_codec_status(codec, &message->report.status);
    code_any(codec, &message->report.start_time);
    code_any(codec, &message->report.end_time);
    code_any(codec, &message->report.queue_time);
}

static void code_ballot(struct yk_codec *codec, struct yk_message *message)
{
    struct yk_ballot *ballot = &message->ballot;
    ballot->kind = code_choice(codec, ballot->kind, YK_BALLOT_FAREWELL);
    code_any(codec, &ballot->round);
    code_any(codec, &ballot->trail_hash);
    code_any(codec, &ballot->reach);
    code_any(codec, &ballot->callbacks_run);
    code_any(codec, &ballot->clock);
    yk_codec_span(codec, &ballot->news, YK_WIRE_MAX_NEWS_BYTES);
}

static void code_news(struct yk_codec *codec, struct yk_message *message)
{
    yk_codec_span(codec, &message->text, YK_WIRE_MAX_NEWS_BYTES);
}

static void code_trail(struct yk_codec *codec, struct yk_message *message)
{
    yk_codec_span(codec, &message->text, YK_WIRE_MAX_TEXT_BYTES);
}

static void code_span(struct yk_codec *codec, struct yk_message *message)
{
    struct yk_work_span *span = &message->span;
    code_any(codec, &span->record);
    span->operation = code_choice(codec, span->operation, YK_OP_COUNT - 1);
    yk_codec_small(codec, &span->device, YK_MAX_DEVICES - 1);
    yk_codec_small(codec, &span->peer, YK_MAX_NODES);
    code_any(codec, &span->bytes);
    code_any(codec, &span->start_time);
    code_any(codec, &span->end_time);
}

static void code_census(struct yk_codec *codec, struct yk_message *message)
{
    struct yk_census *census = &message->census;
    code_any(codec, &census->uptime_ms);
    code_any(codec, &census->clients);
    code_any(codec, &census->clients_served);
    code_any(codec, &census->buffer_bytes);
    code_any(codec, &census->memory_bytes);
    code_any(codec, &census->available_bytes);
    code_any(codec, &census->launches);
    code_any(codec, &census->bytes_sent);
    code_any(codec, &census->bytes_received);
}

static void code_parcel(struct yk_codec *codec, struct yk_message *message)
{
    code_any(codec, &message->parcel.tag);
    yk_codec_status(codec, &message->parcel.status);
    yk_codec_span(codec, &message->parcel.bytes, YK_WIRE_MAX_PARCEL_BYTES);
}

static void code_relay(struct yk_codec *codec, struct yk_message *message)
{
    struct yk_relay_piece *piece = &message->relay;
    yk_codec_small(codec, &piece->peer, YK_MAX_NODES);
    piece->is_bulk = code_choice(codec, piece->is_bulk, true);
    code_any(codec, &piece->credit);
    yk_codec_span(codec, &piece->bytes, YK_WIRE_MAX_RELAY_BYTES);
}

static void code_text(struct yk_codec *codec, struct yk_message *message)
{
    yk_codec_span(codec, &message->text, YK_WIRE_MAX_OUTPUT_BYTES);
}

static void code_number(struct yk_codec *codec, struct yk_message *message)
{
    code_any(codec, &message->number);
}

static const struct {
    void (*code)(struct yk_codec *codec, struct yk_message *message);
    uint32_t most_bytes; /* so that a reader need not gather a body that cannot be right */
} TYPES[YK_MESSAGE_TYPE_COUNT] = {
    [YK_MESSAGE_HELLO] = {code_hello, 2 << 20},
    [YK_MESSAGE_INSTRUCTION] = {code_instruction, 8 << 20},
    [YK_MESSAGE_BUILD] = {code_build, YK_WIRE_MAX_BODY_BYTES},
    [YK_MESSAGE_DROP_BUILD] = {code_number, 64},
    [YK_MESSAGE_NODE_LOST] = {code_number, 64},
    [YK_MESSAGE_QUESTION] = {code_question, 128 << 10},
    [YK_MESSAGE_RESPONSE] = {code_response, YK_WIRE_MAX_BODY_BYTES},
    [YK_MESSAGE_WELCOME] = {code_welcome, 64 << 20},
    [YK_MESSAGE_REPORT] = {code_report, 64},
    [YK_MESSAGE_BUILT] = {code_built, YK_WIRE_MAX_BODY_BYTES},
    [YK_MESSAGE_OUTPUT] = {code_text, YK_WIRE_MAX_OUTPUT_BYTES + 64},
    [YK_MESSAGE_SPAN] = {code_span, 128},
    [YK_MESSAGE_WARNING] = {code_text, YK_WIRE_MAX_OUTPUT_BYTES + 64},
    [YK_MESSAGE_RELAYING] = {code_number, 64},
    [YK_MESSAGE_CLOCK] = {code_number, 64},
    [YK_MESSAGE_CENSUS] = {code_census, 128},
    [YK_MESSAGE_BALLOT] = {code_ballot, YK_WIRE_MAX_NEWS_BYTES + 64},
    [YK_MESSAGE_NEWS] = {code_news, YK_WIRE_MAX_NEWS_BYTES + 64},
    [YK_MESSAGE_TRAIL] = {code_trail, YK_WIRE_MAX_TEXT_BYTES + 64},
    [YK_MESSAGE_TRAFFIC] = {code_number, 64},
    [YK_MESSAGE_PARCEL] = {code_parcel, YK_WIRE_MAX_PARCEL_BYTES + 64},
    [YK_MESSAGE_READY] = {code_parcel, 64},
    [YK_MESSAGE_RECEIPT] = {code_number, 64},
    [YK_MESSAGE_PING] = {code_number, 64},
    [YK_MESSAGE_HEARD] = {code_number, 64},
    [YK_MESSAGE_RESEND] = {code_number, 64},
    [YK_MESSAGE_RESENT] = {code_number, 64},
    [YK_MESSAGE_RELAY] = {code_relay, YK_WIRE_MAX_RELAY_BYTES + 64},
};

void yk_message_encode(struct yk_message *message, struct yk_bytes *output)
{
    size_t start = yk_bytes_size(output);
    uint8_t header[YK_WIRE_HEADER_BYTES] = {[4] = YK_WIRE_VERSION, [5] = (uint8_t)message->type};
    yk_bytes_append(output, header, sizeof header);
    struct yk_codec codec = {.output = output};
    TYPES[message->type].code(&codec, message);
    size_t length = yk_bytes_size(output) - start - sizeof header;
    assert(length <= TYPES[message->type].most_bytes);
    for (unsigned i = 0; i < 4; i++)
        output->memory[output->start + start + i] = (uint8_t)(length >> 8 * i);
}

yk_status yk_message_decode(struct yk_span input, struct yk_arena *arena,
                            struct yk_message *message)
{
    memset(message, 0, sizeof *message);
    if (input.size < YK_WIRE_HEADER_BYTES)
        return YK_OK;
    size_t length = 0;
    for (unsigned i = 0; i < 4; i++)
        length |= (size_t)input.data[i] << 8 * i;
    uint8_t version = input.data[4], type = input.data[5];
    if (version != YK_WIRE_VERSION || type >= YK_MESSAGE_TYPE_COUNT ||
        length > TYPES[type].most_bytes)
        return YK_ERR_PROTOCOL;
    if (input.size - YK_WIRE_HEADER_BYTES < length)
        return YK_OK;
    struct yk_codec codec = {.input = {input.data + YK_WIRE_HEADER_BYTES, length},
                             .arena = arena,
                             .allowance = MAX_DECODED_BYTES};
    message->type = type;
    TYPES[type].code(&codec, message);
    if (codec.failed || codec.input.size > 0)
        return YK_ERR_PROTOCOL;
    message->frame = (struct yk_span){input.data, YK_WIRE_HEADER_BYTES + length};
    return YK_OK;
}

void yk_message_keep(const struct yk_message *message, struct yk_arena *arena,
                     struct yk_message *kept)
{
    yk_status status = yk_message_decode(yk_arena_copy(arena, message->frame), arena, kept);
    assert(status == YK_OK);
    (void)status;
}
