// The Node-API face of the kernels. addon.ts has its types, and compute-tile.ts checks every size before a call.
#define NAPI_VERSION 8
#include <node_api.h>

#include "memory.h"
#include "linkage.h"
#include "pages.h"
#include "sieve.h"
#include "tile.h"

// Node exports its OpenSSL to addons. node-api-headers has no header for it.
extern "C" {
void* EVP_MD_CTX_new();
void EVP_MD_CTX_free(void* context);
const void* EVP_sha256();
int EVP_DigestInit_ex2(void* context, const void* digest, const void* params);
int EVP_DigestUpdate(void* context, const void* bytes, size_t length);
int EVP_DigestFinal_ex(void* context, uint8_t* digest, unsigned* length);
}

namespace {

// A missing property reads as zero or null.
struct Value {
  napi_env env;
  napi_value value;

  Value operator[](const char* name) const {
    napi_value property = nullptr;
    napi_get_named_property(env, value, name, &property);
    return {env, property};
  }

  double number() const {
    double result = 0;
    napi_get_value_double(env, value, &result);
    return result;
  }

  int integer() const { return int(number()); }

  bool flag() const {
    bool result = false;
    napi_get_value_bool(env, value, &result);
    return result;
  }

  template <class T> T* array(size_t* length = nullptr) const {
    void* data = nullptr;
    napi_get_typedarray_info(env, value, nullptr, length, &data, nullptr, nullptr);
    return static_cast<T*>(data);
  }

  void set(const char* name, napi_value property) const { napi_set_named_property(env, value, name, property); }

  template <class T> T* addArray(const char* name, napi_typedarray_type type, size_t length) const {
    void* data = nullptr;
    napi_value buffer, array;
    if (napi_create_arraybuffer(env, length * sizeof(T), &data, &buffer) != napi_ok) return nullptr;
    if (napi_create_typedarray(env, type, length, buffer, 0, &array) != napi_ok) return nullptr;
    set(name, array);
    return static_cast<T*>(data);
  }
};

Value newObject(napi_env env) {
  napi_value object = nullptr;
  napi_create_object(env, &object);
  return {env, object};
}

napi_value newNumber(napi_env env, double number) {
  napi_value value = nullptr;
  napi_create_double(env, number, &value);
  return value;
}

// Every function takes one object, and belongs to one instruction set.
struct Call : Value {
  const Kernels* kernels;

  Call(napi_env env, napi_callback_info info) : Value{env, nullptr} {
    size_t count = 1;
    void* data = nullptr;
    napi_get_cb_info(env, info, &count, &value, nullptr, &data);
    kernels = static_cast<const Kernels*>(data);
  }

  // Reads fail from the moment a thread is told to end. If this one works, so did those before it.
  bool readable() const { return (*this)["stop"].array<int32_t>() != nullptr; }
};

Side sideOf(Value side) {
  size_t length = 0;
  const uint32_t* offsets = side["offsets"].array<uint32_t>(&length);
  return {side["data"].array<uint8_t>(), offsets, length - 1};
}

Tile tileOf(const Call& job) {
  Tile tile = {};
  tile.items = Items(job["items"].integer());
  tile.float64 = job["float64"].flag();
  tile.rows = sideOf(job["rows"]);
  tile.columns = sideOf(job["columns"]);
  tile.diagonal = int64_t(job["diagonal"].number());
  tile.upper = job["upper"].flag();
  tile.stop = job["stop"].array<int32_t>();
  tile.params = job["params"].array<int32_t>();
  tile.table = job["table"].array<int8_t>();
  return tile;
}

void compute(const Call& job, Tile& tile) {
  char name[64] = "";
  napi_get_value_string_latin1(job.env, job["name"].value, name, sizeof name, nullptr);
  if (job.readable() && !job.kernels->tile(name, tile)) napi_throw_error(job.env, nullptr, "no kernel has this name");
}

napi_value dense(napi_env env, napi_callback_info info) {
  const Call job(env, info);
  Tile tile = tileOf(job);
  tile.dense = job["values"].array<void>();
  compute(job, tile);
  return nullptr;
}

napi_value sparse(napi_env env, napi_callback_info info) {
  const Call job(env, info);
  Tile tile = tileOf(job);
  const Value filter = job["filter"];
  const Filter rules = {job["sign"].number(),
                        job["dropDiagonal"].flag(),
                        size_t(filter["k"].number()),
                        filter["threshold"].number(),
                        job["mostKept"].number(),
                        filter["rowBounds"].array<void>(),
                        filter["columnBounds"].array<void>(),
                        filter["rowRanks"].array<uint32_t>(),
                        filter["columnRanks"].array<uint32_t>()};
  if (!job.readable()) return nullptr;
  Sieve sieve(tile, rules);
  tile.sieve = &sieve;
  compute(job, tile);
  const Cells& cells = sieve.finish();
  const Value outcome = newObject(env), empty = newObject(env);
  uint32_t* rows = outcome.addArray<uint32_t>("rows", napi_uint32_array, cells.count);
  uint32_t* columns = outcome.addArray<uint32_t>("columns", napi_uint32_array, cells.count);
  double* wide = tile.float64 ? outcome.addArray<double>("values", napi_float64_array, cells.count) : nullptr;
  float* narrow = tile.float64 ? nullptr : outcome.addArray<float>("values", napi_float32_array, cells.count);
  // The thread is being ended, or an exception is pending.
  if (cells.count > 0 && !(rows && columns && (wide || narrow))) return nullptr;
  for (size_t i = 0; i < cells.count; i++) {
    rows[i] = cells.data[i].row;
    columns[i] = cells.data[i].column;
    if (wide) wide[i] = sieve.sign * cells.data[i].cost;
    else narrow[i] = float(sieve.sign * cells.data[i].cost);
  }
  empty.set("diagonal", newNumber(env, sieve.emptyOnDiagonal));
  empty.set("other", newNumber(env, sieve.emptyElsewhere));
  outcome.set("empty", empty.value);
  return outcome.value;
}

napi_value sketch(napi_env env, napi_callback_info info) {
  const Call job(env, info);
  size_t length = 0, words = 0;
  const uint8_t* letters = job["letters"].array<uint8_t>(&length);
  uint64_t* into = job["sketch"].array<uint64_t>(&words);
  const int k = job["k"].integer();
  if (into && k > 0) job.kernels->sketch(letters, length, k, words - 1, into);
  return nullptr;
}

napi_value hashItems(napi_env env, napi_callback_info info) {
  const Call job(env, info);
  size_t tagBytes = 0;
  const Side items = sideOf(job["items"]);
  const uint8_t* tag = job["tag"].array<uint8_t>(&tagBytes);
  uint8_t* hashes = job["hashes"].array<uint8_t>();
  void* context = orDie(EVP_MD_CTX_new());
  bool works = true;
  for (size_t i = 0; hashes && works && i < items.count; i++) {
    works = EVP_DigestInit_ex2(context, i == 0 ? EVP_sha256() : nullptr, nullptr) &&
            EVP_DigestUpdate(context, tag, tagBytes) &&
            EVP_DigestUpdate(context, items.data + items.offsets[i], items.offsets[i + 1] - items.offsets[i]) &&
            EVP_DigestFinal_ex(context, hashes + 32 * i, nullptr);
  }
  EVP_MD_CTX_free(context);
  if (!works) napi_throw_error(env, nullptr, "OpenSSL gives no SHA-256");
  return nullptr;
}

// Whole groups of a fixed size, which compilers turn into vector code.
template <class T> bool holdsNaN(Value array) {
  size_t count = 0, at = 0;
  const T* values = array.array<T>(&count);
  int found = 0;
  for (; at + 64 <= count; at += 64) {
    for (size_t i = 0; i < 64; i++) found |= values[at + i] != values[at + i];
  }
  for (; at < count; at++) found |= values[at] != values[at];
  return found;
}

napi_value hasNaN(napi_env env, napi_callback_info info) {
  const Call job(env, info);
  return newNumber(env, job["float64"].flag() ? holdsNaN<double>(job["values"]) : holdsNaN<float>(job["values"]));
}

void offerKernels(Value exports, const char* name, const Kernels& kernels) {
  const Value set = newObject(exports.env);
  const auto add = [&](const char* key, napi_callback callback) {
    napi_value function = nullptr;
    napi_create_function(set.env, key, NAPI_AUTO_LENGTH, callback, const_cast<Kernels*>(&kernels), &function);
    set.set(key, function);
  };
  add("dense", dense);
  add("sparse", sparse);
  add("sketch", sketch);
  add("hashItems", hashItems);
  add("hasNaN", hasNaN);
  napi_value fused = nullptr;
  napi_get_boolean(set.env, kernels.fused, &fused);
  set.set("fused", fused);
  exports.set(name, set.value);
}

}  // namespace

// Exports the instruction sets that this CPU and its operating system can run.
NAPI_MODULE_INIT() {
  offerPages(env, exports);
  offerLinkage(env, exports);
  offerKernels({env, exports}, "portable", portable::kernels);
#if defined(__x86_64__)
#define HAS __builtin_cpu_supports
  __builtin_cpu_init();
  if (HAS("avx2") && HAS("fma") && HAS("bmi") && HAS("bmi2") && HAS("popcnt")) {
    offerKernels({env, exports}, "avx2", avx2::kernels);
    if (HAS("avx512f") && HAS("avx512bw") && HAS("avx512dq") && HAS("avx512vl")) {
      offerKernels({env, exports}, "avx512", avx512::kernels);
    }
  }
#endif
  return exports;
}
