"""The few fields of W&B's protobuf records that are read. Protobuf skips all others."""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

# Each field's name, number and type. A type that ends in * is repeated.
_MESSAGES = {
    "Record": "history 2 History, summary 3 Changes, old_console 4 Console, config 5 Changes, stats 7 Stats,"
    " tensorboard 9 Flags, metric 12 Metric, console 13 Console, run 17 Run, exit 18 Exit",
    "Item": "key 1 string, path 2 string*, whole 5 sint64, real 6 double, text 7 string, typed_json 8 string,"
    " json 16 string",
    "History": "items 1 Item*, step 2 Number",
    "Changes": "updates 1 Item*, removals 2 Item*",
    "Stats": "time 2 Number, items 3 Item*",
    "Number": "value 1 int64",
    "Console": "text 3 bytes",
    "Metric": "name 1 string, glob 2 string, axis 4 string, summary 7 Flags, goal 8 int32",
    "Flags": "min 1 bool, max 2 bool",
    "Run": "id 1 string, project 3 string, config 4 Changes, group 6 string, job_type 7 string, name 8 string,"
    " notes 9 string, tags 10 string*, sweep 12 string, start 17 Number",
    "Exit": "code 1 int32, not_complete 3 bool",
}
_ONE_OF = {"Record": range(100), "Item": range(5, 9)}  # Field numbers. Such a field is known to be set even if 0.


def _record_class() -> Any:
    field_type = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="wandb.proto", syntax="proto3")
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name, oneof_decl=[{"name": "kind"}] * (name in _ONE_OF))
        for label, number, kind in map(str.split, fields.split(",")):
            bare = kind.removesuffix("*")
            field = message.field.add(name=label, number=int(number))
            field.label = field_type.LABEL_OPTIONAL if bare == kind else field_type.LABEL_REPEATED
            if bare in _MESSAGES:
                field.type, field.type_name = field_type.TYPE_MESSAGE, bare
            else:
                field.type = getattr(field_type, f"TYPE_{bare.upper()}")
            if field.number in _ONE_OF.get(name, ()):
                field.oneof_index = 0
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Record"))


Record = _record_class()
