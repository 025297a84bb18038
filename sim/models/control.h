// Control flow inside models: starting streams, switches, labels, and the conditional tasks of graphs.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "sim/models/model.h"

namespace ascend_fake::sim {

// Compares the value at `left` with the one at `right`, or with `constant` if that is null.
struct Comparison {
  const void* left;
  uint32_t condition;  // An rtCondition_t.
  const void* right;
  uint32_t data_type;  // An rtSwitchDataType_t.
  int64_t constant = 0;
};

void ActivateStream(Stream& target, Stream& stream);
void SwitchStream(const Comparison& comparison, Stream& target, Stream& stream);

// `values` has a row of `width` values for each target. The first row that equals the one at `key` is taken.
void SwitchStreamByTable(const void* key, uint32_t width, const void* values, absl::Span<void* const> targets,
                         uint32_t data_type, Stream& stream);

class Label : public Object {
 public:
  static inline ObjectType type{"label"};
  static Label& Adopt();

  Label(Context& in_context, const void* of_model) : context(&in_context), model(of_model) {}

  const Ref<Context> context;
  const void* model;  // A handle; null until it is known.
  Ref<RecordedTask> place;
  bool listed = false;
};

Label& CreateLabel(const Model* model);
void DestroyLabel(Label& label);
void SetLabel(Label& label, Stream& stream);

// A label list is device memory, with an rtLabelDevInfo for each label.
void* CreateLabelList(absl::Span<void* const> labels);
void DestroyLabelList(void* list);
void CopyLabelList(absl::Span<void* const> labels, void* list, uint64_t list_bytes);

void GoToLabel(Label& label, Stream& stream);
void SwitchLabel(const Comparison& comparison, Label& label, Stream& stream);
void SwitchLabelByIndex(const void* index, uint32_t count, const void* list, Stream& stream);

// The variable of a graph's conditional task.
class Condition : public Object {
 public:
  static inline ObjectType type{"condition"};

  Condition(const Model& of_model, void* value) : model(&of_model), address(value) { owned_by_caller = false; }

  const Model* const model;
  void* const address;
  bool used = false;
};

Condition& CreateCondition(Model& model, uint32_t default_value, uint32_t flag);

// Writes the handles of the new bodies to `bodies`.
void AddConditionalTask(Condition& condition, uint32_t type, absl::Span<void*> bodies, Stream& stream);

}  // namespace ascend_fake::sim
