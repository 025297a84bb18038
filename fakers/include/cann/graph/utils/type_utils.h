// Names of data types and formats.
//
//   ge::TypeUtils::DataTypeToSerialString(ge::DT_FLOAT16);  // "DT_FLOAT16"
#pragma once

#include <string>

#include "graph/ascend_string.h"
#include "graph/types.h"

namespace ge {

// An unknown name gives DT_UNDEFINED or FORMAT_RESERVED; an unknown value gives "UNDEFINED" or "RESERVED".
class TypeUtils {
 public:
  static std::string DataTypeToSerialString(DataType data_type);
  static DataType SerialStringToDataType(const std::string& name);
  static std::string FormatToSerialString(Format format);
  static Format SerialStringToFormat(const std::string& name);
  // Knows only the plain layouts: NCHW, NHWC, NCDHW, NDHWC and ND.
  static Format DataFormatToFormat(const std::string& name);
  static bool GetDataTypeLength(DataType data_type, uint32_t& length);

  static AscendString DataTypeToAscendString(const DataType& data_type);
  static DataType AscendStringToDataType(const AscendString& name);
  static AscendString FormatToAscendString(const Format& format);
  static Format AscendStringToFormat(const AscendString& name);
  static Format DataFormatToFormat(const AscendString& name);
};

}  // namespace ge
