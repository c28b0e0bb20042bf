// The calls on memory that Node lacks. common/pages.ts has their types.
#define NAPI_VERSION 8
#include "pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include "arguments.h"
#include "memory.h"

namespace {

napi_value mapFile(napi_env env, napi_callback_info info) {
  const Arguments given(env, info);
  const auto [data, length] = given.bytes(0);
  const int file = given.number(1);
  const bool mapped = data && mmap(data, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) != MAP_FAILED;
  napi_value result = nullptr;
  napi_get_boolean(env, mapped, &result);
  return result;
}

napi_value copy(napi_env env, napi_callback_info info) {
  const Arguments given(env, info);
  const Bytes from = given.bytes(0), to = given.bytes(1);
  if (from.data && to.data) memmove(to.data, from.data, lesser(from.length, to.length));
  return nullptr;
}

typedef uint32_t Four __attribute__((vector_size(16)));
typedef uint64_t Two __attribute__((vector_size(16)));

// Transposes the square of cells whose side fills one vector.
void transposeSmall(const uint32_t* from, size_t fromStride, uint32_t* to, size_t toStride) {
  Four rows[4];
  for (size_t i = 0; i < 4; i++) memcpy(&rows[i], from + i * fromStride, sizeof(Four));
  const auto low = [](Four a, Four b) { return Four{a[0], b[0], a[1], b[1]}; };
  const auto high = [](Four a, Four b) { return Four{a[2], b[2], a[3], b[3]}; };
  const Four a = low(rows[0], rows[2]), b = low(rows[1], rows[3]), c = high(rows[0], rows[2]), d = high(rows[1], rows[3]);
  const Four columns[] = {low(a, b), high(a, b), low(c, d), high(c, d)};
  for (size_t j = 0; j < 4; j++) memcpy(to + j * toStride, &columns[j], sizeof(Four));
}

void transposeSmall(const uint64_t* from, size_t fromStride, uint64_t* to, size_t toStride) {
  for (size_t j = 0; j < 2; j++) {
    const Two column = {from[j], from[fromStride + j]};
    memcpy(to + j * toStride, &column, sizeof column);
  }
}

// A square at a time, so that each line of the cache is read or written once, whatever the strides.
template <class T>
void transposeCells(const T* from, size_t fromStride, T* to, size_t toStride, size_t rows, size_t columns) {
  constexpr size_t SIDE = 64, STEP = 16 / sizeof(T);
  T square[SIDE][SIDE];
  for (size_t left = 0; left < columns; left += SIDE) {
    for (size_t top = 0; top < rows; top += SIDE) {
      const size_t height = lesser(SIDE, rows - top), width = lesser(SIDE, columns - left);
      const T* source = from + top * fromStride + left;
      T* target = to + left * toStride + top;
      if (height < SIDE || width < SIDE) {
        for (size_t j = 0; j < width; j++)
          for (size_t i = 0; i < height; i++) target[j * toStride + i] = source[i * fromStride + j];
        continue;
      }
      for (size_t i = 0; i < SIDE; i += STEP)
        for (size_t j = 0; j < SIDE; j += STEP) transposeSmall(source + i * fromStride + j, fromStride, &square[j][i], SIDE);
      for (size_t j = 0; j < SIDE; j++) memcpy(target + j * toStride, square[j], sizeof square[j]);
    }
  }
}

napi_value transpose(napi_env env, napi_callback_info info) {
  const Arguments given(env, info);
  const Bytes from = given.bytes(0), to = given.bytes(2);
  const size_t fromStride = given.number(1), toStride = given.number(3);
  const size_t rows = given.number(4), columns = given.number(5);
  const auto run = [&](auto cell) {
    using T = decltype(cell);
    transposeCells(static_cast<T*>(from.data), fromStride, static_cast<T*>(to.data), toStride, rows, columns);
  };
  if (from.data && to.data) given.number(6) == 8 ? run(uint64_t()) : run(uint32_t());
  return nullptr;
}

napi_value preferHugePages([[maybe_unused]] napi_env env, [[maybe_unused]] napi_callback_info info) {
#ifdef MADV_HUGEPAGE
  const auto [data, length] = Arguments(env, info).bytes(0);
  const size_t before = reinterpret_cast<size_t>(data) % getpagesize();
  madvise(static_cast<char*>(data) - before, length + before, MADV_HUGEPAGE);
#endif
  return nullptr;
}

}  // namespace

void offerPages(napi_env env, napi_value exports) {
  const napi_property_descriptor calls[] = {method("mapFile", mapFile), method("copy", copy),
                                            method("transpose", transpose), method("preferHugePages", preferHugePages)};
  napi_define_properties(env, exports, sizeof calls / sizeof *calls, calls);
}
